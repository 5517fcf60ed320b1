// Shows each part of MCP that a plugin can offer. The official conformance suite runs against this
// plugin, and fixes the names that start with "test".
#include "everything.hpp"

TOOLHOST_PLUGIN(plugin, "everything", "1.0.0") {
  everything::add_content_tools(plugin);
  everything::add_notifying_tools(plugin);
  everything::add_form_tools(plugin);
  everything::add_question_tools(plugin);
  everything::add_prompts(plugin);
  everything::add_resources(plugin);
}
