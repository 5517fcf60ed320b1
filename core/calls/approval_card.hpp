// An approval as a person sees it, and their answer through elicitation.
#pragma once

#include <string>

#include "core/store/approvals.hpp"

namespace toolhost {

/// Who asks and exactly what will happen, in several lines, with hidden characters spelled out.
std::string describe_action(const Action& action);

/// The elicitation/create request that asks for `approval`.
JsonText approval_question(const Approval& approval);

enum class ElicitationOutcome : uint8_t {
  stored,
  not_stored,   // The request has expired, or has another answer.
  no_decision,  // The request keeps waiting.
};

/// Stores what the user of the client `caller_id` answered in the elicitation `result`.
ElicitationOutcome store_elicited_answer(Approvals& approvals, const std::string& id, Json result,
                                         const std::string& caller_id);

}  // namespace toolhost
