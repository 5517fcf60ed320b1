#include <unistd.h>

#include <fstream>
#include <toolhost/environment.hpp>
#include <toolhost/strings.hpp>

#include "agent.hpp"
#include "providers/history.hpp"

namespace toolhost::assistant::providers {
namespace {

bool mentions(const std::string& file, std::string_view word) {
  std::ifstream lines(file);
  for (std::string line; std::getline(lines, line);) {
    if (!trim(line).starts_with('#') && contains(line, word)) return true;
  }
  return false;
}

Launch prepare_codex(const AgentTurn& turn, const TemporaryFolder& workspace) {
  const std::string home = variable("CODEX_HOME");
  refuse_codex_tools(home.empty() ? expand_home("~/.codex") : home, "/etc/codex");
  Launch launch;
  launch.arguments = {"exec", "--json", "--skip-git-repo-check", "--ephemeral", "--sandbox=read-only",
                      // Other servers, hooks and plugins come from the config.
                      "--ignore-user-config", "--ignore-rules",
                      // Unlike -c, this fails on a feature that it does not know.
                      "--disable=shell_tool", "--disable=view_image"};
  // These values read the same as JSON and as TOML.
  const auto set = [&](std::string_view key, const JsonText& value) {
    launch.arguments.insert(launch.arguments.end(), {"-c", cat(key, '=', value.str())});
  };
  for (const char* feature : {"apps", "browser_use", "computer_use", "hooks", "image_generation", "memories",
                              "multi_agent", "plugins", "shell_snapshot", "unified_exec"}) {
    set(cat("features.", feature), false);
  }
  set("web_search", "disabled");
  set("approval_policy", "never");
  set("project_doc_max_bytes", 0);
  if (!trim(turn.system).empty()) set("model_instructions_file", workspace.write("system.md", turn.system));
  set("mcp_servers.toolhost.url", turn.url);
  set("mcp_servers.toolhost.bearer_token_env_var", "TOOLHOST_AGENT_TOKEN");
  set("mcp_servers.toolhost.required", true);
  set("mcp_servers.toolhost.default_tools_approval_mode", "approve");  // Our policy does the asking.
  set("mcp_servers.toolhost.tool_timeout_sec", kToolTimeout / std::chrono::seconds(1));
  // Without a place to run things in, it has no shell or file tool, not even apply_patch.
  launch.variables = {{"CODEX_EXEC_SERVER_URL", "none"}, {"TOOLHOST_AGENT_TOKEN", std::string(turn.token)}};
  // These name another such place, and would win.
  for (const char* name : {"REGISTRY_URL", "ENVIRONMENT_ID", "AUTH_TOKEN", "CHATGPT_ACCOUNT_ID"}) {
    launch.variables[cat("CODEX_EXEC_SERVER_NOISE_", name)] = "";
  }
  return launch;
}

/// Its errors are words alone.
Fault fault_in(std::string_view words) {
  if (contains(words, "401 Unauthorized") || contains(words, "sign in again")) return {401, words};
  return {contains(words, "usage limit") || contains(words, "429 Too Many") ? 429 : 400, words};
}

class CodexReader : public AgentReader {
 public:
  using AgentReader::AgentReader;

 private:
  void on_event(Json event) override {
    const std::string_view type = event["type"].string();
    if (type == "item.started" || type == "item.completed") {
      on_item(event["item"], type == "item.completed");
    } else if (type == "error") {  // It may yet recover.
      report(fault_in(event["message"].string()));
    } else if (type == "turn.failed") {
      report(fault_in(event["error"]["message"].string()));
      end(false);
    } else if (type == "turn.completed") {
      const Json used = event["usage"];
      count({token_count(used["input_tokens"]), token_count(used["output_tokens"]),
             token_count(used["cached_input_tokens"])});
      end(true);
    }
  }

  void on_item(Json item, bool is_complete) {
    const std::string_view type = item["type"].string(), id = item["id"].string(), tool = item["tool"].string();
    if (type == "agent_message" && is_complete) {
      end_paragraph();
      say(item["text"].string());
    } else if (type == "mcp_tool_call" && !contains(tool, "_mcp_resource")) {
      if (item["server"].string() != "toolhost") refuse_own_tool(tool);
      call(id, tool, item["arguments"]);
      const Json content = item["error"].is_object() ? item["error"]["message"] : item["result"]["content"];
      if (is_complete) result(id, content, item["status"].string() != "completed");
    } else if (type == "command_execution" || type == "file_change" || type == "web_search" ||
               type == "collab_tool_call") {
      refuse_own_tool(type);
    }
  }
};

}  // namespace

void refuse_codex_tools(const std::string& home, const std::string& system_folder) {
  const auto refuse_if = [](bool holds, const std::string& file, std::string_view rest) {
    if (holds) throw Failure(FailureKind::settings, cat(file, " gives Codex ", rest));
  };
  const std::string environments = home + "/environments.toml";  // It overrides CODEX_EXEC_SERVER_URL.
  refuse_if(access(environments.c_str(), F_OK) == 0, environments,
            "file tools that no role limits. Move it away, or start toolhost with a CODEX_HOME of its own.");
  const std::string managed = system_folder + "/managed_config.toml";  // It overrides the command line.
  for (const std::string& file : {system_folder + "/config.toml", managed}) {
    refuse_if(
        mentions(file, "mcp_servers") || (file == managed && mentions(file, "features")), file,
        "servers or features that no role limits. Move them to ~/.codex/config.toml, or choose another provider.");
  }
}

const Agent kCodex{
    .program = "codex",
    .install = "npm install -g @openai/codex",
    .sign_in = "codex login",
    .ask_status = [] { return Launch{{"login", "status"}}; },
    .models = [](const auto& /*ask*/) { return std::vector<std::string>(); },
    .prepare = prepare_codex,
    .reader = make_agent_reader<CodexReader>,
};

}  // namespace toolhost::assistant::providers
