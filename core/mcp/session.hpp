#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "core/base/clock.hpp"
#include "core/mcp/request.hpp"

namespace toolhost::mcp {

/// One client's connection: a stdio process, an HTTP session, or a single stateless HTTP request.
class Session {
 public:
  /// Gets the client's result, or an absent value if there will be none.
  using OnAnswer = std::function<void(Json result)>;

  Terms terms() const { return terms_; }
  void set_terms(const Terms& terms) { terms_ = terms; }

  /// Who is at the other end of stdio. Only the transport's thread uses these two.
  std::string client_name;
  const std::shared_ptr<const Caller>& local_caller(Role role, std::string_view name);

  /// Sends {method, params} as a request of ours, ahead of the response to `during`. Returns its id, or 0 if
  /// it could not be sent.
  int64_t ask(Request& during, const JsonText& question, OnAnswer on_answer);
  /// Tells the client that a question needs no answer any more.
  void take_back(int64_t id, Channel& channel);
  void take_response(Json response);
  /// Nothing more will come from the client, so every question ends unanswered.
  void end_input();

  /// Where news goes in the handshake era. It takes the place of any stream before it.
  void set_stream(std::shared_ptr<Channel> stream);
  std::shared_ptr<Channel> stream() const;

 private:
  struct Question {
    OnAnswer on_answer;
    Clock::time_point asked;
  };

  OnAnswer take_question(int64_t id);

  std::atomic<Terms> terms_{Terms()};
  mutable std::mutex mutex_;
  std::map<int64_t, Question> questions_;
  int64_t last_question_ = 0;
  bool input_ended_ = false;
  std::shared_ptr<Channel> stream_;
  std::shared_ptr<const Caller> local_caller_;
  std::string local_name_;
};

}  // namespace toolhost::mcp
