#include "core/calls/approval_card.hpp"

#include <toolhost/ask.hpp>

#include "core/base/log.hpp"
#include "core/base/visible.hpp"

namespace toolhost {
namespace {

std::string indented(std::string_view text) { return cat("\n  | ", make_visible(text, "\n  | ")); }

/// Only a choice in the form is a person's decision. Some clients send "decline" without showing the form.
std::optional<ApprovalState> parse_decision(Json result) {
  if (result["action"].string() != "accept") return std::nullopt;
  const std::string_view choice = result["content"]["allow"].string();
  if (choice == "once") return ApprovalState::once;
  if (choice == "always") return ApprovalState::always;
  if (choice == "hour") return ApprovalState::timed;
  return choice == "no" ? std::optional(ApprovalState::rejected) : std::nullopt;
}

}  // namespace

std::string describe_action(const Action& action) {
  return cat(make_visible(action.caller), " wants to run ", action.tool, " (", name_of(action.effect), ") on ",
             action.target.empty() ? "this machine" : make_visible(action.target), ":", indented(action.command),
             action.details.empty() ? "" : cat("\nDetails:", indented(action.details)));
}

JsonText approval_question(const Approval& approval) {
  std::vector<std::string> choices{"once", "no"};
  std::vector<std::string> labels{"Just this once", "No, reject it"};
  if (!approval.action.needs_person) {
    choices.insert(choices.begin() + 1, {"always", "hour"});
    labels.insert(labels.begin() + 1,
                  {"Always, exactly this", cat("Any call of ", approval.action.tool, " here, for an hour")});
  }
  // Required and without a default: clients accept a form unseen, or fill it in, if it needs no input.
  const JsonText allow = schema_of_type("string").add("title", "Allow").add("enum", choices).add("enumNames", labels);
  return form_question(describe_action(approval.action), schema_of_type("object")
                                                             .add("properties", json_object({{"allow", allow}}))
                                                             .add("required", json_array({"allow"})));
}

ElicitationOutcome store_elicited_answer(Approvals& approvals, const std::string& id, Json result,
                                         const std::string& caller_id) {
  const std::optional<ApprovalState> state = parse_decision(result);
  try {
    if (state) approvals.decide(id, {*state}, cat("the user of ", caller_id));
    if (result["action"].string() == "decline") approvals.set_note(id, "The client declined the prompt.");
  } catch (const Error& error) {
    log(LogLevel::debug, error.what());  // Someone else was quicker, or it expired.
    if (state) return ElicitationOutcome::not_stored;
  }
  return state ? ElicitationOutcome::stored : ElicitationOutcome::no_decision;
}

}  // namespace toolhost
