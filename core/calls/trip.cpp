#include "core/calls/trip.hpp"

#include <algorithm>

#include "core/base/crypto.hpp"
#include "core/base/workers.hpp"
#include "core/calls/argument_excerpt.hpp"
#include "core/calls/discovery.hpp"
#include "core/calls/redaction.hpp"
#include "core/calls/results.hpp"
#include "core/calls/token_access.hpp"

namespace toolhost {
namespace {

Json no_arguments() {
  static const JsonDocument& empty = *new JsonDocument("{}");
  return empty.root();
}

class AwaitedTrip : public Trip {
 public:
  using Trip::Trip;
  void wait() { latch_.wait(); }

 private:
  void arrived() override { latch_.open(); }
  hosting::Latch latch_;
};

}  // namespace

void Trip::call_tool(const Setup& setup, std::string_view name) {
  setup_ = &setup;
  enter(name);
}

void Trip::fetch(const Setup& setup, const Entry& entry) {
  setup_ = &setup;
  offer_ = entry.offer;
  if (!check_arguments()) return done();
  continue_on_worker(&Trip::run);
}

/// This much happens on the transport's thread, so nothing in it may wait.
void Trip::enter(std::string_view name) {
  name_ = name;
  if (!input || input.is_null()) input = no_arguments();
  const PolicyConfig& policy = setup_->config->policy;
  entry_ = setup_->registry.find(Kind::tool, name);
  const Verdict verdict = entry_ != nullptr ? judge(policy, *origin.caller, *entry_, preview_) : Verdict::no_access;
  offer_ = entry_ != nullptr ? entry_->offer : nullptr;
  if (verdict != Verdict::run && verdict != Verdict::ask) return continue_on_worker(&Trip::refuse_outright);
  if (!check_arguments()) return continue_on_worker(&Trip::report_bad_arguments);

  if (name == kCallTool) {
    if (std::exchange(wrapped_, true))
      return fail("call_tool cannot call itself. Give it the name of the tool to run.");
    const Json wrapper = std::exchange(input, input["arguments"]);
    return enter(wrapper["name"].string());
  }
  const Declaration& declared = offer_->declared;
  const bool is_instant = verdict == Verdict::run && declared.non_blocking && declared.effect == Effect::read &&
                          !offer_->handler->has_preview();
  if (is_instant) return run();
  continue_on_worker(&Trip::take_full_road);
}

bool Trip::check_arguments() {
  if (!input) input = no_arguments();
  const Schema& schema = offer_->declared.input;
  if (schema.accepts(input)) return true;
  try {
    input = repaired_.emplace_back(schema.repair(input, Leniency::types).parse()).root();
    return true;
  } catch (const Error& error) {
    fault = wrapped_ ? Fault::none : Fault::bad_arguments;
    reply.fail(
        cat("Invalid arguments for ", offer_->name, ". Nothing has run; correct them and call again.\n", error.what()));
    return false;
  }
}

void Trip::keep(std::shared_ptr<const Setup> setup) {
  setup_ = setup.get();
  kept_setup_ = std::move(setup);
}

void Trip::continue_on_worker(void (Trip::*step)()) {
  keep(setup_->shared_from_this());
  if (!origin.started) origin.started = Clock::now();
  run_on_worker([this, step] {
    // Each step ends the trip as its very last act, so one that throws has not ended it.
    try {
      (this->*step)();
    } catch (const std::exception& error) {
      fail(error.what());
    }
  });
}

void Trip::refuse_outright() {
  input = repaired_.emplace_back(make_argument_excerpt(input)).root();
  const PolicyConfig& policy = setup_->config->policy;
  const Verdict unknown = is_paused_for(policy, *origin.caller) ? Verdict::paused : Verdict::no_access;
  refuse(entry_ != nullptr ? judge(policy, *origin.caller, *entry_, preview_) : unknown);
  done();
}

void Trip::report_bad_arguments() {
  if (offer_->declared.effect != Effect::read) {
    input = repaired_.emplace_back(make_argument_excerpt(input)).root();
    AuditRow row = audit_row(Outcome::invalid);
    row.note.erase(0, row.note.find('\n') + 1);  // The first line only tells the model to try again.
    host_.state.audit.add(row);
  }
  done();
}

void Trip::take_full_road() {
  host_.state.require_usable();
  consent_ = std::make_unique<Consent>(host_, *this);
  if (!clear_for_running()) return done();
  previewed = preview_.identity;
  run_start_ = Clock::now();
  if (Stakes(offer_->declared, preview_).effect != Effect::read || consent_->has_audit_row())
    audit_id = add_audit_row(audit_row(Outcome::started));
  consent_.reset();
  run();
}

int64_t Trip::add_audit_row(AuditRow row) {
  if (consent_) consent_->attach_to(row);
  return host_.state.audit.add(row);
}

/// False when the call stops here, with the reason in `reply`.
bool Trip::clear_for_running() try {
  // After each wait everything is looked at afresh, since an approval is only good for what still holds.
  while (true) {
    if (!look_ahead()) return false;
    const Verdict verdict = judge(setup_->config->policy, *origin.caller, *entry_, preview_);
    if (verdict == Verdict::run) return true;
    if (verdict != Verdict::ask) return refuse(verdict);

    const Consent::Answer answer = consent_->seek(resolve_action(), audit_row(Outcome::waiting), *setup_->config);
    if (answer == Consent::Answer::rejected) fault = Fault::refused;
    if (answer == Consent::Answer::pending) fault = Fault::waiting;
    if (answer != Consent::Answer::look_again) return answer == Consent::Answer::granted;

    keep(host_.setup());
    entry_ = setup_->registry.find(Kind::tool, name_);
    if (entry_ == nullptr || has_lost_access(host_, *origin.caller, name_)) return refuse(Verdict::no_access);
    offer_ = entry_->offer;
    if (!check_arguments()) return false;
  }
} catch (const Error& error) {
  reply.fail(error.what());
  add_audit_row(audit_row(Outcome::refused));
  return false;
}

bool Trip::look_ahead() {
  if (cancellation().cancelled()) {
    reply.fail("The call was cancelled. Nothing has run.");
    return false;
  }
  preview_ = {};
  unblanked_.clear();
  if (!offer_->handler->has_preview()) return true;

  std::optional<Preview> seen = preview_of(input, reply);
  if (!seen) {
    if (offer_->declared.effect == Effect::read) return false;
    AuditRow row = audit_row(Outcome::invalid);  // Masked as warily: the tool may have refused a misplaced secret.
    row.outcome = Outcome::refused;
    add_audit_row(row);
    return false;
  }
  preview_ = std::move(*seen);
  if (offer_->declared.input.has_secrets()) blank_secret_arguments();
  return true;
}

std::optional<Preview> Trip::preview_of(Json arguments, hosting::Reply& failure) {
  hosting::Awaited<CoreCall> call(origin);
  call.depth = depth;
  call.input = arguments;
  call.run(*offer_->handler, hosting::Stage::preview);
  if (call.reply.failed) {
    failure = std::move(call.reply);
    return std::nullopt;
  }
  // Checked strictly: a misspelt "needs_person" must not pass as its absence.
  static const Schema& shape = *new Schema(Codec<Preview>::schema().parse().root());
  try {
    return from_json<Preview>(shape.repair(JsonDocument(call.reply.json()).root(), Leniency::spelling).parse().root());
  } catch (const Error& error) {
    throw Error(cat("Plugin ", offer_->plugin, " gave a faulty preview, so nothing has run. ", error.what()));
  }
}

/// The caller chooses a secret argument, so masking its text would let them hide any part of the action. A person
/// gets the preview of the same call with a mask for its secret instead, where the tool takes that.
void Trip::blank_secret_arguments() {
  constexpr std::array kTexts{&Preview::command, &Preview::target, &Preview::details};
  const Schema& schema = offer_->declared.input;
  const Redaction redaction(host_.state.vault.masker(), schema, input);
  if (std::ranges::none_of(kTexts, [&](auto text) { return redaction.holds_secret_argument(preview_.*text); })) return;

  hosting::Reply refusal;
  const auto blanked = schema.accepts(redaction.blanked()) ? preview_of(redaction.blanked(), refusal) : std::nullopt;
  unblanked_ = to_json(preview_).str();
  for (const auto text : kTexts) preview_.*text = blanked ? (*blanked).*text : redaction.text(preview_.*text);
}

/// Returns false, as a step that stops the call does.
bool Trip::refuse(Verdict verdict) {
  fault = Fault::refused;
  if (verdict == Verdict::paused) {
    const bool by_file = setup_->config->file->sets({"policy", "paused"});
    reply.fail(
        cat("The owner has paused toolhost, so no tool runs. They resume it ",
            by_file ? "with `paused = false` under [policy]." : "by resetting the stored setting policy.paused."));
  } else if (verdict == Verdict::denied) {
    reply.fail(
        cat(name_, " is denied by a rule under [policy.tools] in toolhost's config. Only the owner can change that."));
  } else if (verdict == Verdict::too_grave) {
    const Stakes stakes(offer_->declared, preview_);
    reply.fail(cat("With these arguments ", name_, " is a ", name_of(stakes.effect), " call that needs the ",
                   name_of(stakes.role), " role, which this client lacks. Ask for less, or ask the owner to do it."));
  } else {
    fault = wrapped_ ? Fault::none : Fault::unknown_tool;
    reply.fail(describe_unknown_tool(*setup_, *origin.caller, name_));
  }
  if (entry_ != nullptr) add_audit_row(audit_row(Outcome::refused));
  return false;
}

void Trip::run() {
  // The trip may be gone before start() returns. On the first thread, the caller's setup holds the offer.
  const auto running = kept_setup_ ? offer_ : nullptr;
  keep(nullptr);
  may_block = !offer_->declared.non_blocking;
  offer_->handler->start(hosting::Stage::run, *this);
}

Action Trip::resolve_action() const {
  const Redaction redaction(host_.state.vault.masker(), offer_->declared.input, input);
  const Stakes stakes(offer_->declared, preview_);
  const JsonText arguments = preview_.identity.empty() ? canonical_json(input) : JsonText();
  return {.caller = origin.caller->id,
          .tool = offer_->name,
          .target = redaction.text_without_stored(preview_.target),
          .digest = digest(json_array({offer_->plugin, arguments, to_json(preview_), unblanked_}).str()),
          .effect = stakes.effect,
          .role = stakes.role,
          .needs_person = stakes.needs_person,
          .command = preview_.command.empty() ? cat(offer_->name, ' ', redaction.arguments())
                                              : redaction.text_without_stored(preview_.command),
          .details = redaction.text_without_stored(preview_.details),
          .ask_rules = entry_->rule == Rule::ask ? list_ask_rules(setup_->config->policy.tools, offer_->name) : ""};
}

AuditRow Trip::audit_row(Outcome outcome) const {
  const Redaction redaction(host_.state.vault.masker(), offer_->declared.input, input);
  const std::vector<std::string>& unaudited = offer_->declared.unaudited_arguments;
  const bool invalid = outcome == Outcome::invalid;
  const std::string note = redaction.mask_note(reply.text(), unaudited);
  return {.caller = origin.caller->id,
          .tool = offer_->name,
          .target = redaction.text_without_stored(preview_.target),
          .outcome = outcome,
          .note = invalid ? redaction.complaint(note) : note,
          .command = redaction.text_without_stored(preview_.command),
          .arguments = invalid ? redaction.invalid_arguments(unaudited) : redaction.get_audited_arguments(unaudited)};
}

AuditResult Trip::get_result() const {
  WorkResult work = work_result.value_or(WorkResult());
  const bool is_change = Stakes(offer_->declared, preview_).effect != Effect::read;
  if (!work_result && is_change && !reply.json().empty()) work = infer_work_result(JsonDocument(reply.json()).root());
  AuditResult result{to_audit_outcome(work.outcome), work.exit_code, elapsed_since(run_start_).count()};
  if (reply.failed && result.outcome == Outcome::ok) result.outcome = Outcome::failed;
  // A tool that returns a structured result has done its work, or left it to a job, despite the cancellation.
  if (origin.cancellation.cancelled() && (reply.failed || reply.json().empty())) result.outcome = Outcome::cancelled;
  if (const std::string note = reply.failed ? reply.text() : work.note; !note.empty()) {
    result.note = Redaction(host_.state.vault.masker(), offer_->declared.input, input)
                      .mask_note(note, offer_->declared.unaudited_arguments);
  }
  return result;
}

void Trip::audit_outcome() {
  const AuditResult result = get_result();
  has_work_failed = result.outcome != Outcome::ok;
  const std::string command = work_result ? host_.state.vault.masker()->mask(work_result->command) : "";
  const Outcome combined = host_.state.audit.finish(audit_id, result, command);
  if (combined != Outcome::ok && combined != Outcome::started) has_work_failed = true;
}

void Trip::count() const {
  Tally& tally = *offer_->tally;
  auto& unhappy = fault == Fault::none ? tally.failed : tally.stopped;
  (reply.failed ? unhappy : tally.ok).fetch_add(1, std::memory_order_relaxed);
  if (run_start_ == Clock::time_point()) return;
  ++tally.timed;
  tally.microseconds += std::chrono::duration_cast<std::chrono::microseconds>(Clock::now() - run_start_).count();
}

void Trip::done() {
  consent_.reset();
  try {
    make_presentable(reply, offer_.get(), *host_.state.vault.masker());
  } catch (const std::exception& error) {
    reply.fail(
        cat(run_start_ == Clock::time_point() ? "" : "The call has run, but its result is withheld. ", error.what()));
  }
  has_work_failed = reply.failed || (work_result && work_result->outcome != WorkOutcome::ok);
  try {
    if (audit_id != 0) audit_outcome();
  } catch (const std::exception& error) {
    // The work is done, and the caller must hear how it went. The row stays as "started".
    log(LogLevel::error, error.what());
  }
  if (offer_) count();
  // The owner's terminal takes any amount, and so does a plugin that calls a tool.
  if (offer_ && !origin.caller->is_owner() && depth == 0) limit_size(reply, offer_->declared, host_.state.folder);
  arrived();
}

Arrival call_and_wait(Host& host, Origin& origin, std::string_view tool, Json arguments, const CoreCall* parent) {
  AwaitedTrip trip(host, origin);
  trip.depth = parent != nullptr ? parent->depth + 1 : 0;
  trip.input = arguments;
  trip.call_tool(*host.setup(), tool);
  trip.wait();
  return {std::move(trip.reply), trip.fault, trip.has_work_failed};
}

}  // namespace toolhost
