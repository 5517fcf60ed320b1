#include <algorithm>
#include <toolhost/strings.hpp>

#include "agent.hpp"
#include "providers/history.hpp"

namespace toolhost::assistant::providers {
namespace {

constexpr std::string_view kClaudeCodeToolPrefix = "mcp__toolhost__";

/// These reach nothing but MCP servers and the session itself.
bool is_harmless(std::string_view tool) {
  return tool == "EndConversation" || tool == "ToolSearch" || tool == "WaitForMcpServers" ||
         tool == "ListMcpResourcesTool" || tool == "ReadMcpResourceTool";
}

Launch prepare_claude_code(const AgentTurn& turn, const TemporaryFolder& workspace) {
  const JsonText server = json_object(
      {{"type", "http"}, {"url", turn.url}, {"headers", json_object({{"Authorization", cat("Bearer ", turn.token)}})}});
  const JsonText servers = json_object({{"mcpServers", json_object({{"toolhost", server}})}});
  Launch launch;
  launch.arguments = {"--print", "--verbose", "--output-format=stream-json", "--include-partial-messages",
                      // No tool of its own, and no server but ours, whose policy does the asking.
                      "--tools", "", "--strict-mcp-config", "--mcp-config", workspace.write("mcp.json", servers.str()),
                      "--allowedTools=mcp__toolhost", "--permission-mode=dontAsk", "--no-chrome",
                      // Hooks and plugins come from the settings.
                      "--setting-sources=", "--disable-slash-commands", "--no-session-persistence",
                      "--system-prompt-file", workspace.write("system.md", turn.system)};
  launch.variables = {{"CLAUDECODE", ""},
                      {"CLAUDE_CODE_DISABLE_ATTACHMENTS", "1"},
                      {"CLAUDE_CODE_DISABLE_AUTO_MEMORY", "1"},
                      {"CLAUDE_CODE_DISABLE_CLAUDE_MDS", "1"},
                      {"CLAUDE_CODE_MCP_AUTO_BACKGROUND_MS", "0"},
                      {"CLAUDE_CODE_MCP_TOOL_IDLE_TIMEOUT", "0"},
                      {"DISABLE_AUTOUPDATER", "1"},
                      {"ENABLE_CLAUDEAI_MCP_SERVERS", "false"},
                      {"ENABLE_TOOL_SEARCH", "false"},
                      {"MCP_DISCOVERY_CACHE", "0"},
                      {"MCP_TOOL_TIMEOUT", cat(kToolTimeout.count())}};
  return launch;
}

int status_for(std::string_view error) {
  if (error == "authentication_failed") return 401;
  if (error == "billing_error") return 402;
  if (error == "rate_limit") return 429;
  return error == "server_error" ? 500 : 400;
}

class ClaudeCodeReader : public AgentReader {
 public:
  using AgentReader::AgentReader;

 private:
  void on_event(Json event) override {
    const std::string_view type = event["type"].string();
    if (type == "system" && event["subtype"].string() == "init") {
      check_session(event);
    } else if (type == "stream_event") {
      on_progress(event["event"]);
    } else if (type == "assistant") {
      on_message(event);
    } else if (type == "user") {
      for (const Json block : event["message"]["content"].items()) {
        result(block["tool_use_id"].string(), block["content"], block["is_error"].is_true());
      }
    } else if (type == "result") {
      close(event);
    }
  }

  /// It names its tools before the model has said anything.
  static void check_session(Json session) {
    for (const Json tool : session["tools"].items()) {
      if (!tool.string().starts_with(kClaudeCodeToolPrefix) && !is_harmless(tool.string()))
        refuse_own_tool(tool.string());
    }
    for (const Json server : session["mcp_servers"].items()) {
      const std::string_view status = server["status"].string();
      if (server["name"].string() == "toolhost" && (status == "connected" || status == "pending")) return;
    }
    throw Failure(
        FailureKind::settings,
        "Claude Code did not connect to toolhost's tools. Check that its managed settings allow MCP servers.");
  }

  void on_progress(Json step) {
    if (step["type"].string() == "content_block_start") end_paragraph();
    if (step["delta"]["type"].string() != "text_delta") return;
    say(step["delta"]["text"].string());
    was_streamed_ = true;
  }

  void on_message(Json event) {
    for (const Json block : event["message"]["content"].items()) {
      const std::string_view type = block["type"].string(), tool = block["name"].string();
      if (event["error"].is_string()) {
        report({status_for(event["error"].string()), block["text"].string()});
      } else if (type == "tool_use" && tool.starts_with(kClaudeCodeToolPrefix)) {
        call(block["id"].string(), tool.substr(kClaudeCodeToolPrefix.size()), block["input"]);
      } else if (type == "text" && !was_streamed_) {
        end_paragraph();
        say(block["text"].string());
      }
    }
    was_streamed_ = false;
  }

  void close(Json event) {
    const Json used = event["usage"];
    const int64_t cached = token_count(used["cache_read_input_tokens"]);
    count({token_count(used["input_tokens"]) + token_count(used["cache_creation_input_tokens"]) + cached,
           token_count(used["output_tokens"]), cached});
    const bool has_failed = event["is_error"].is_true() || event["subtype"].string() != "success";
    if (has_failed && !fault()) {
      std::string words(event["result"].string());
      for (const Json error : event["errors"].items()) words += cat(' ', error.string());
      report({static_cast<int>(std::max<int64_t>(token_count(event["api_error_status"]), 400)), words});
    }
    end(!has_failed);
  }

  bool was_streamed_ = false;  // The next whole message repeats it.
};

}  // namespace

const Agent kClaudeCode{
    .program = "claude",
    .install = "npm install -g @anthropic-ai/claude-code",
    .sign_in = "claude auth login",
    .ask_status = [] { return Launch{{"auth", "status"}}; },
    .models = [](const auto& /*ask*/) { return std::vector<std::string>{"sonnet", "opus", "haiku", "fable"}; },
    .prepare = prepare_claude_code,
    .reader = make_agent_reader<ClaudeCodeReader>,
};

}  // namespace toolhost::assistant::providers
