#include "commands/errands.hpp"

#include <thread>

namespace toolhost::ssh {

void Errands::start(const std::string& name, Work work) { std::thread(register_work(name, std::move(work))).detach(); }

Errands::Runner Errands::register_work(const std::string& name, Work work) {
  std::promise<std::string> promise;
  const std::lock_guard lock(mutex_);
  for (auto at = errands_.begin(); at != errands_.end();) {
    Errand& errand = at->second;
    if (!errand.seen_ended_at && errand.problem.wait_for(0s) == std::future_status::ready)
      errand.seen_ended_at = Clock::now();
    const bool is_spent =
        errand.seen_ended_at && (errand.problem.get().empty() || Clock::now() - *errand.seen_ended_at > 1min);
    at = is_spent ? errands_.erase(at) : std::next(at);
  }
  errands_[name] = {promise.get_future().share()};
  return [promise = std::move(promise), work = std::move(work)]() mutable {
    std::string problem;
    try {
      problem = work();
    } catch (const std::exception& error) {
      problem = error.what();
    }
    work = nullptr;
    promise.set_value(std::move(problem));
  };
}

std::optional<std::string> Errands::outcome(const std::string& name, Clock::duration patience) {
  std::unique_lock lock(mutex_);
  if (!errands_.contains(name)) return "";
  const std::shared_future<std::string> problem = errands_.at(name).problem;
  lock.unlock();
  if (problem.wait_for(patience) != std::future_status::ready) return {};
  return problem.get();
}

}  // namespace toolhost::ssh
