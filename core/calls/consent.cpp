#include "core/calls/consent.hpp"

#include <unistd.h>

#include <toolhost/credentials.hpp>

#include "core/base/process.hpp"
#include "core/base/workers.hpp"
#include "core/calls/approval_card.hpp"
#include "core/store/beacon.hpp"

namespace toolhost {
namespace {

/// Of Origin::kAnswerTime, which leaves a wait of 45 seconds.
constexpr seconds kTimeToRun{5};
/// How soon a call notices that the watcher has left, or that the policy has changed.
constexpr seconds kRecheckInterval{2};
constexpr size_t kMaxCardBytes = size_t{1} << 20U;

constexpr std::string_view kRejected =
    "A person rejected this call, so nothing has run. Do not try it again unless the user asks you to.";

/// Empty unless a plugin has a page for approvals, and a server is there to show it.
std::string link_to(const Approval& approval, const Host& host) {
  const auto setup = host.setup();
  for (const Entry& route : setup->registry.all(Kind::route)) {
    const std::string& page = route.declared().approval_page;
    if (page.empty()) continue;
    if (const auto server = find_beacon(host.state.folder)) return cat(server->url, page, approval.id);
  }
  return "";
}

void notify_owner(const Approval& approval, const Config& config, const std::string& link) {
  const std::string how = cat(link, link.empty() ? "" : " or ", config.command_line(cat("approve ", approval.id)));
  log(LogLevel::info, cat("A call of ", approval.action.tool, " is waiting for approval: ", how));
  if (config.policy.notify_command.empty()) return;
  // The details can hold input and variables, and a notice is on a command line and often leaves the machine.
  Action outline = approval.action;
  outline.command = mask_credentials(outline.command);
  if (!outline.details.empty()) outline.details = cat("see ", config.command_line("approvals"));
  const std::string summary = abridge(describe_action(outline), 2000);
  SpawnOptions notifier{.argv = config.policy.notify_command, .descriptors = {-1, STDERR_FILENO, STDERR_FILENO}};
  notifier.argv.push_back(cat("toolhost: ", summary, "\nTo allow it: ", how));
  try {
    run_on_worker([pid = spawn(notifier)] {
      if (const int status = reap(pid, seconds(30)))
        log(LogLevel::warning, cat("notify_command ", describe_exit(status), "."));
    });
  } catch (const Error& error) {
    log(LogLevel::warning, cat("notify_command failed. ", error.what()));
  }
}

std::string how_to_approve(const Approval& approval, const Config& config, const std::string& link,
                           bool is_prompt_unanswered) {
  const std::string message = cat(
      "Nothing has run: this call needs a person's approval. Show the user the command, and ask them to ",
      link.empty() ? "" : cat("open ", link, " or "), "run `", config.command_line(cat("approve ", approval.id)),
      "` in a terminal on the toolhost machine within ",
      describe_duration(milliseconds(approval.expires.value_or(0) - unix_time_ms())),
      ". Do not run it for them. Then send exactly the same call again.",
      is_prompt_unanswered ? " The client's own prompt returned no decision. If the user declined it, stop here." : "");
  return json_object({{"requires_confirmation", true},
                      {"approval_id", approval.id},
                      {"approval_url", unless_empty(link)},
                      {"command", abridge(approval.action.command, 4000)},
                      {"machine", unless_empty(abridge(approval.action.target, 4000))},
                      {"message", message}})
      .str();
}

}  // namespace

Consent::~Consent() {
  if (asked_ == Client::Asked::now && !leave_question_open_) call_.origin.client->drop_approval();
  try {
    // The request of any other call stays open, as its client may send the call again.
    if (seat_) withdraw(Outcome::cancelled, "Nothing ran: the call stopped waiting for approval.");
  } catch (const Error& error) {
    log(LogLevel::error, error.what());
  }
}

Consent::Answer Consent::seek(const Action& action, const AuditRow& audit_row, const Config& config) {
  if (action.command.size() + action.details.size() > kMaxCardBytes) {
    throw Error("This call needs approval, but at over 1 MiB it is too long for a person to read. Split it up.");
  }
  if (call_.origin.caller->attended) return await_person(action, audit_row);
  State& state = host_.state;
  const uint32_t seen = state.changes.count(Topic::approvals);
  const Approvals::Claim claim = state.approvals.claim(action, audit_row);
  const Approval& approval = claim.approval;
  if (approval.state != ApprovalState::waiting) return conclude(claim);
  const bool already_asked = awaited_ && awaited_->id == approval.id;
  awaited_ = approval;

  if (claim.is_new) notify_owner(approval, config, link_to(approval, host_));
  if (!already_asked && call_.origin.caller->access.can_approve) ask_client(approval);
  if (is_worth_waiting()) {
    wait(seen, call_.origin.time_left() - kTimeToRun);
    return Answer::look_again;
  }
  // An answer that comes late still counts, for the call that is sent again.
  leave_question_open_ = true;
  call_.reply.fail(how_to_approve(approval, config, link_to(approval, host_), is_prompt_unanswered()));
  return Answer::pending;
}

Consent::Answer Consent::await_person(const Action& action, const AuditRow& audit_row) {
  State& state = host_.state;
  if (!seat_ || !seat_->is_for(action)) {
    withdraw(Outcome::cancelled, "Nothing ran: the action changed while it waited for approval.");
    seat_.emplace(host_.waiting_room, action, call_.origin.caller->tag);
  }
  const uint32_t seen = state.changes.count(Topic::approvals);
  const Approvals::Claim claim = state.approvals.claim(action, audit_row, awaited_);
  const Approval& approval = claim.approval;
  if (claim.has_lapsed) {
    withdraw(Outcome::expired, "Nothing ran: nobody answered.");
    call_.reply.fail(
        "Nobody answered within five minutes, which counts as a rejection. Nothing has run. Do not try it again "
        "unless the user asks you to.");
    return Answer::rejected;
  }
  call_.origin.started = Clock::now();  // The time that a person takes is not the tool's.
  if (approval.state != ApprovalState::waiting) return conclude(claim);
  const bool had_card = std::exchange(awaited_, approval).has_value();
  // The card was there, and now has our tag.
  if (!claim.is_new && !had_card) state.changes.announce(Topic::approvals);
  wait(seen, milliseconds(approval.expires.value_or(0) - unix_time_ms()));
  return Answer::look_again;
}

/// `claim` has an answer.
Consent::Answer Consent::conclude(const Approvals::Claim& claim) {
  awaited_.reset();
  if (claim.approval.grants()) {
    grant_ = claim;
    return Answer::granted;
  }
  call_.reply.fail(kRejected);
  return Answer::rejected;
}

void Consent::attach_to(AuditRow& row) {
  row.id = grant_ ? grant_->audit_id : withdraw(row.outcome, "");
  if (!grant_) return;
  row.approval = grant_->approval.id;
  row.approver = grant_->approval.approver;
  row.approval_scope = grant_->approval.scope;
}

int64_t Consent::withdraw(Outcome outcome, std::string note) {
  seat_.reset();
  const auto request = std::exchange(awaited_, std::nullopt);
  return request ? host_.state.approvals.withdraw(*request, outcome, std::move(note)) : 0;
}

void Consent::ask_client(const Approval& approval) {
  Client& client = *call_.origin.client;
  if (asked_ == Client::Asked::now) client.drop_approval();
  dismissed_ = std::make_shared<std::atomic<bool>>(false);
  const auto on_answer = [&state = host_.state, id = approval.id, caller = *call_.origin.caller,
                          dismissed = dismissed_](Json result) {
    run_on_worker([=, &state, answer = JsonText(result)] {
      if (state.tokens.can_approve(caller) &&
          store_elicited_answer(state.approvals, id, answer.parse().root(), caller.id) == ElicitationOutcome::stored) {
        return;
      }
      *dismissed = true;
      state.changes.announce(Topic::approvals);
    });
  };
  // A retry would repeat whatever the plugin that made a nested call had done before it.
  asked_ = client.ask_approval(approval.id, approval_question(approval), call_.depth == 0, on_answer);
}

bool Consent::is_prompt_unanswered() const {
  return asked_ == Client::Asked::unanswered || (asked_ == Client::Asked::now && *dismissed_);
}

bool Consent::is_worth_waiting() const {
  if (asked_ == Client::Asked::by_retry || call_.origin.time_left() <= kTimeToRun) return false;
  return (asked_ == Client::Asked::now && !*dismissed_) || host_.state.approvals.is_watched();
}

void Consent::wait(uint32_t seen, milliseconds time) {
  Changes& changes = host_.state.changes;
  const hosting::Cancellation::Listener wake(call_.cancellation(), [&] { changes.announce(Topic::approvals); });
  changes.wait(Topic::approvals, seen, std::clamp<milliseconds>(time, {}, kRecheckInterval));
}

}  // namespace toolhost
