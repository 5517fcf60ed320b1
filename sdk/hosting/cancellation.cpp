#include "hosting/cancellation.hpp"

namespace toolhost::hosting {

Cancellation::Listener::Listener(Cancellation& source, std::function<void()> react)
    : source_(source), react_(std::move(react)) {
  const std::lock_guard lock(source_.mutex_);
  source_.listeners_.push_back(this);
  if (source_.cancelled()) react_();
}

Cancellation::Listener::~Listener() {
  const std::lock_guard lock(source_.mutex_);
  std::erase(source_.listeners_, this);
}

void Cancellation::cancel() {
  const std::lock_guard lock(mutex_);
  if (cancelled_.exchange(true)) return;
  if (event_) event_->set();
  for (const Listener* listener : listeners_) listener->react_();
}

int Cancellation::fd() {
  const std::lock_guard lock(mutex_);
  if (!event_) {
    event_.emplace();
    if (cancelled()) event_->set();
  }
  return event_->fd();
}

}  // namespace toolhost::hosting
