#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>

#include "core/calls/call.hpp"
#include "core/mcp/request.hpp"

namespace toolhost::mcp {

/// A running handler's line to its client, which hides the era from it.
///
/// The stateless era has no requests from the server. There a question ends the request with "input_required",
/// the handler stays parked where it asked, and the client's retry carries on the same conversation. So nothing
/// that the handler did before its question happens twice.
class Conversation : public Client {
 public:
  /// `first` must outlive it.
  Conversation(const std::shared_ptr<Request>& first, hosting::Cancellation& cancellation)
      : cancellation_(cancellation), request_(&first) {}

  ClientAbilities abilities() const override;
  void progress(double done, std::optional<double> total, std::string_view message) override;
  void log(std::string_view level, const JsonText& data) override;
  JsonText ask(Json questions) override;
  Asked ask_approval(const std::string& id, const JsonText& question, bool may_retry,
                     const std::function<void(Json)>& on_answer) override;
  void drop_approval() override;

  /// The request that is waiting for the outcome. Null while parked.
  std::shared_ptr<Request> request() const;
  /// The same, once the handler has ended, after which nothing changes it.
  Request* last_request() const { return request_->get(); }
  /// Carries on with `retry`, if this is what was parked under `ticket`. A ticket works once.
  bool resume(const std::string& ticket, const std::shared_ptr<Request>& retry);
  /// The user was shown this call's approval and left it unanswered, so it is not put to them again.
  void skip_approval() { approval_skipped_ = true; }

  /// Where the call failed for want of an approval or a capability, answers `last` so. False if it did not.
  bool explain_failure(Request& last) const;

 private:
  using Answers = std::map<std::string, JsonText, std::less<>>;

  std::shared_ptr<Request> require_request() const;
  void require_abilities(Json questions);
  Answers ask_now(Json questions, const std::shared_ptr<Request>& during);
  Answers ask_by_retry(Json questions);
  void park(const JsonText& questions);

  hosting::Cancellation& cancellation_;
  mutable std::mutex mutex_;
  const std::shared_ptr<Request>* request_;  // The first, or `retry_`.
  std::shared_ptr<Request> retry_;
  std::optional<Event> resumed_;
  std::string ticket_;
  std::set<std::string, std::less<>> used_answers_;
  std::optional<double> last_progress_;
  JsonText lacking_;
  std::string approval_id_;
  JsonText approval_question_;
  int64_t open_approval_ = 0;
  bool approval_skipped_ = false;
};

/// The key of an approval among inputRequests.
inline constexpr std::string_view kApprovalKey = "toolhost_approval";

}  // namespace toolhost::mcp
