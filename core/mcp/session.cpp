#include "core/mcp/session.hpp"

namespace toolhost::mcp {
namespace {

/// Longer than anything waits for an answer.
constexpr minutes kQuestionLife{10};

}  // namespace

const std::shared_ptr<const Caller>& Session::local_caller(Role role, std::string_view name) {
  if (!local_caller_ || local_caller_->access.role != role || local_name_ != name) {
    local_name_ = name;
    local_caller_ = std::make_shared<const Caller>(Caller{name.empty() ? "stdio" : cat("stdio:", utf8_prefix(name, 64)),
                                                          Interface::stdio,
                                                          {.role = role, .can_approve = true}});
  }
  return local_caller_;
}

int64_t Session::ask(Request& during, const JsonText& question, OnAnswer on_answer) {
  std::unique_lock lock(mutex_);
  if (input_ended_) return 0;
  while (!questions_.empty() && elapsed_since(questions_.begin()->second.asked) > kQuestionLife) {
    questions_.erase(questions_.begin());
  }
  const int64_t id = ++last_question_;
  questions_[id] = {std::move(on_answer), Clock::now()};
  lock.unlock();
  if (during.send(json_object({{"jsonrpc", "2.0"}, {"id", id}}).add_all(question).str())) return id;
  take_question(id);
  return 0;
}

Session::OnAnswer Session::take_question(int64_t id) {
  const std::lock_guard lock(mutex_);
  auto question = questions_.extract(id);
  return question ? std::move(question.mapped().on_answer) : nullptr;
}

void Session::take_back(int64_t id, Channel& channel) {
  if (take_question(id)) channel.send(notification("notifications/cancelled", json_object({{"requestId", id}})));
}

void Session::take_response(Json response) {
  if (const OnAnswer on_answer = take_question(response["id"].integer().value_or(0))) on_answer(response["result"]);
}

void Session::end_input() {
  std::unique_lock lock(mutex_);
  input_ended_ = true;
  const auto unanswered = std::exchange(questions_, {});
  lock.unlock();
  for (const auto& [id, question] : unanswered) question.on_answer({});
}

void Session::set_stream(std::shared_ptr<Channel> stream) {
  std::unique_lock lock(mutex_);
  stream_.swap(stream);
  lock.unlock();
  if (stream) stream->finish({}, 200);
}

std::shared_ptr<Channel> Session::stream() const {
  const std::lock_guard lock(mutex_);
  return stream_;
}

}  // namespace toolhost::mcp
