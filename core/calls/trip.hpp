#pragma once

#include <memory>
#include <string>

#include "core/calls/call.hpp"
#include "core/calls/consent.hpp"
#include "core/calls/host.hpp"
#include "core/calls/policy.hpp"

namespace toolhost {

/// One call on the one road that every interface uses:
///   find the tool -> check the arguments -> preview -> policy -> approval -> audit -> run -> audit
/// Set `input`, then start it. It ends in arrived(), before the start returns or later on any thread.
class Trip : public CoreCall {
 public:
  /// Why the call never reached its tool, where a protocol reports that in a way of its own.
  enum class Fault : uint8_t { none, unknown_tool, bad_arguments, refused, waiting };
  friend constexpr auto enum_names(Fault /*tag*/) {
    return std::array{"", "unknown_tool", "bad_arguments", "refused", "waiting"};
  }

  Trip(Host& host, Origin& shared) : CoreCall(shared), host_(host) {}

  /// `setup` must last until this returns.
  void call_tool(const Setup& setup, std::string_view name);
  /// Runs a prompt, resource or completion that the caller may see.
  void fetch(const Setup& setup, const Entry& entry);

  Fault fault = Fault::none;
  /// Whether the call or its work is known to have failed, which a reply that is no error does not rule out.
  bool has_work_failed = false;

 protected:
  /// `reply` is masked, within its limits and well formed. This may destroy the trip.
  virtual void arrived() = 0;

  const Offer& offer() const { return *offer_; }
  Host& host_;

 private:
  void done() final;

  void enter(std::string_view name);
  bool check_arguments();
  void continue_on_worker(void (Trip::*step)());
  void refuse_outright();
  void report_bad_arguments();
  void take_full_road();
  bool clear_for_running();
  int64_t add_audit_row(AuditRow row);
  bool look_ahead();
  std::optional<Preview> preview_of(Json arguments, hosting::Reply& failure);
  void blank_secret_arguments();
  bool refuse(Verdict verdict);
  void keep(std::shared_ptr<const Setup> setup);
  void run();
  Action resolve_action() const;
  AuditRow audit_row(Outcome outcome) const;
  AuditResult get_result() const;
  void audit_outcome();
  void count() const;

  const Setup* setup_ = nullptr;
  std::shared_ptr<const Setup> kept_setup_;  // From a change of thread to the run: a long call pins only its plugin.
  const Entry* entry_ = nullptr;
  std::shared_ptr<const Offer> offer_;
  std::string_view name_;
  std::vector<JsonDocument> repaired_;
  bool wrapped_ = false;  // It came through call_tool.
  Preview preview_;
  std::string unblanked_;  // What the preview said with secret arguments in it. An approval is bound to that too.
  std::unique_ptr<Consent> consent_;  // While the call is being authorized.
  Clock::time_point run_start_;
};

struct Arrival : hosting::Reply {
  Trip::Fault fault = Trip::Fault::none;
  bool has_work_failed = false;
};

/// Takes a call down the road, and waits for its reply. `parent` is the call that makes this one, if any.
Arrival call_and_wait(Host& host, Origin& origin, std::string_view tool, Json arguments,
                      const CoreCall* parent = nullptr);

}  // namespace toolhost
