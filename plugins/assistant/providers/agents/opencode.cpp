#include <algorithm>
#include <toolhost/strings.hpp>

#include "agent.hpp"
#include "providers/history.hpp"

namespace toolhost::assistant::providers {
namespace {

/// Configs that no option hides are merged over ours by name. There, "toolhost" is likely to have the owner's token.
constexpr std::string_view kOurName = "thturn";
constexpr std::string_view kOpenCodeToolPrefix = "thturn_";

Launch prepare_opencode(const AgentTurn& turn, const TemporaryFolder& workspace) {
  // The last rule that matches wins.
  const JsonText permission = json_object({{"*", "deny"}, {cat(kOpenCodeToolPrefix, '*'), "allow"}});
  const JsonText server = json_object({{"type", "remote"},
                                       {"url", turn.url},
                                       {"headers", json_object({{"Authorization", cat("Bearer ", turn.token)}})},
                                       {"oauth", false},
                                       {"timeout", kToolTimeout.count()}});
  // Written into the config, a "{file:...}" or "{env:...}" in the instructions would be filled in.
  const std::string prompt = cat("{file:", workspace.write("system.md", turn.system), '}');
  const JsonText agent = json_object({{"mode", "primary"}, {"prompt", prompt}, {"permission", permission}});
  const JsonText config = json_object({{"mcp", json_object({{kOurName, server}})},
                                       {"agent", json_object({{kOurName, agent}})},
                                       {"share", "disabled"},
                                       {"snapshot", false},
                                       {"autoupdate", false}});
  Launch launch;
  // A version that is too old for --pure, which leaves plugins out, may be too old for a rule on "*".
  launch.arguments = {"run", "--pure", "--format=json", cat("--agent=", kOurName), "--title=toolhost"};
  launch.variables = {{"XDG_CONFIG_HOME", workspace.make_folder("config")},
                      {"OPENCODE_CONFIG", workspace.write("toolhost.json", config.str())},
                      {"OPENCODE_CONFIG_CONTENT", ""},
                      {"OPENCODE_CONFIG_DIR", ""},
                      {"OPENCODE_AUTO_SHARE", ""},
                      {"OPENCODE_DISABLE_CLAUDE_CODE", "1"},
                      {"OPENCODE_DISABLE_PROJECT_CONFIG", "1"},
                      {"OPENCODE_PERMISSION", permission.str()}};  // Also holds if it falls back on another agent.
  return launch;
}

bool is_signed_in(int exit_code, std::string_view output) {
  const bool has_stored = contains(output, " credentials") && !contains(output, " 0 credentials");
  return exit_code == 0 && (has_stored || contains(output, " environment variable"));
}

std::vector<std::string> models(const std::function<std::string(const Launch&)>& ask) {
  const TemporaryFolder workspace;
  // A turn does not read the user's config, so its providers are not on offer.
  std::vector<std::string> ids =
      split(ask({{"models", "--pure"}, {{"XDG_CONFIG_HOME", workspace.make_folder("config")}}}), "\r\n");
  std::erase_if(ids, [](const std::string& line) { return !contains(line, '/') || contains(line, ' '); });
  return ids;
}

class OpenCodeReader : public AgentReader {
 public:
  using AgentReader::AgentReader;

  /// No event ends its turn.
  bool succeeded(int exit_code) const override { return exit_code == 0 && has_stepped_ && !fault(); }

 private:
  void on_event(Json event) override {
    const std::string_view type = event["type"].string();
    const Json part = event["part"];
    if (type == "step_start") {
      has_stepped_ = true;
    } else if (type == "text") {
      end_paragraph();
      say(part["text"].string());
    } else if (type == "tool_use") {
      on_finished_call(part["tool"].string(), part["state"]);
    } else if (type == "step_finish") {
      const Json used = part["tokens"];
      const int64_t cached = token_count(used["cache"]["read"]);
      count({token_count(used["input"]) + token_count(used["cache"]["write"]) + cached,
             token_count(used["output"]) + token_count(used["reasoning"]), cached});
    } else if (type == "error") {
      const Json name = event["error"]["name"], details = event["error"]["data"];
      const int64_t status = name.string() == "ProviderAuthError" ? 401 : token_count(details["statusCode"]);
      report({static_cast<int>(std::max<int64_t>(status, 400)), details["message"].string(name.string())});
    }
  }

  void on_finished_call(std::string_view tool, Json state) {
    const bool has_failed = state["status"].string() != "completed";
    if (tool.starts_with(kOpenCodeToolPrefix)) {
      call(tool, tool.substr(kOpenCodeToolPrefix.size()), state["input"]);
      result(tool, state[has_failed ? "error" : "output"], has_failed);
    } else if (!has_failed && tool != "invalid" && !contains(tool, "_mcp_resource")) {
      refuse_own_tool(tool);  // "invalid" is what answers a call to a tool that it lacks.
    }
  }

  bool has_stepped_ = false;
};

}  // namespace

const Agent kOpenCode{
    .program = "opencode",
    .install = "npm install -g opencode-ai",
    .sign_in = "opencode auth login",
    .ask_status = [] { return Launch{{"auth", "list"}}; },
    .is_signed_in = is_signed_in,
    .models = models,
    .prepare = prepare_opencode,
    .reader = make_agent_reader<OpenCodeReader>,
};

}  // namespace toolhost::assistant::providers
