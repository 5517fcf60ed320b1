#pragma once

#include <atomic>
#include <memory>
#include <string>

#include "core/calls/call.hpp"
#include "core/calls/host.hpp"

namespace toolhost {

/// Gets a person's approval for one call.
class Consent {
 public:
  enum class Answer : uint8_t {
    granted,
    rejected,    // The call's reply says so.
    pending,     // The call's reply says how to approve it.
    look_again,  // It has waited, and something may have changed: seek again.
  };

  Consent(Host& host, CoreCall& call) : host_(host), call_(call) {}
  Consent(const Consent&) = delete;
  Consent& operator=(const Consent&) = delete;
  ~Consent();

  /// `audit_row` describes the call in the audit log while it waits.
  Answer seek(const Action& action, const AuditRow& audit_row, const Config& config);
  /// Whether the call has waited for an approval or has one, so that it is audited even if it is a read.
  bool has_audit_row() const { return awaited_ || grant_; }
  /// Makes `row` continue the audit row in which the call has waited, if any, and names the approval that granted it.
  /// A request that is still open is withdrawn.
  void attach_to(AuditRow& row);

 private:
  Answer await_person(const Action& action, const AuditRow& audit_row);
  Answer conclude(const Approvals::Claim& claim);
  int64_t withdraw(Outcome outcome, std::string note);
  void ask_client(const Approval& approval);
  bool is_prompt_unanswered() const;
  bool is_worth_waiting() const;
  void wait(uint32_t seen, milliseconds time);

  Host& host_;
  CoreCall& call_;
  std::optional<Approval> awaited_;
  std::optional<Approvals::Claim> grant_;
  Client::Asked asked_ = Client::Asked::no;
  std::shared_ptr<std::atomic<bool>> dismissed_;
  bool leave_question_open_ = false;

  std::optional<WaitingRoom::Seat> seat_;  // Of an attended call.
};

}  // namespace toolhost
