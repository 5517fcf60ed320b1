#include "commands/run.hpp"

#include "common/files.hpp"

namespace toolhost::processes {

// A message that cannot be sent needs no check: the next receive() learns why.

void Run::launch(const Launch& launch, std::string_view input, const std::optional<FallbackJob>& fallback) {
  send_message(socket(), Kind::launch, {to_json(launch).str(), input, to_json(fallback).str()});
}

void Run::record(const Recording& recording, const std::optional<FallbackJob>& fallback) {
  send_message(socket(), Kind::record, {to_json(recording).str(), to_json(fallback).str()});
}

void Run::release(bool keep) {
  send_message(socket(), Kind::release, {to_json(Release{keep}).str()});
  while (receive() != Kind::done) {
  }
}

void Run::stop() { send_message(socket(), Kind::stop, {cat(kGrace.count())}); }

void Run::ask_for_report() { send_message(socket(), Kind::report_now); }

bool Run::hear() { return receive() == Kind::overflow; }

const Report& Run::await_report() {
  while (!report_) {
    if (hear()) record({});
  }
  return *report_;
}

Kind Run::receive() {
  std::optional<Message> message = receive_message(socket());
  if (!message) throw Error("The command's supervisor was killed, so the command's outcome is unknown.");
  std::vector<std::string>& parts = message->parts;
  if (message->kind == Kind::failed) throw Error(parts.at(0));
  if (message->kind == Kind::report) {
    const auto state = message->first<State>();
    const auto stream = [&](size_t at) {
      return Captured{leading_number<uint64_t>(parts.at(at)), std::move(parts.at(at + 1)), std::move(parts.at(at + 2)),
                      state.output_unfinished()};
    };
    report_ = Report{state, {stream(1), stream(4)}};
  }
  return message->kind;
}

}  // namespace toolhost::processes
