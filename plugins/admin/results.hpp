// What the tools return. The owner extension's replies are read into these by their field names.
#pragma once

#include <toolhost/fields.hpp>

namespace toolhost::admin {

using MaybeText = std::optional<std::string>;

struct AuditRow {
  int64_t id = 0;
  std::string time, caller, tool;
  MaybeText target;
  std::string outcome;
  std::optional<int64_t> exit_code, duration_ms;
  MaybeText approval_id, approver, approval_scope, command, arguments, note, parts;

  static Fields<AuditRow> fields() {
    return {arg(&AuditRow::id, "id", "Rises with time"),
            arg(&AuditRow::time, "time", "When the call came, in UTC"),
            arg(&AuditRow::caller, "caller", "Who called"),
            arg(&AuditRow::tool, "tool", "What they called"),
            arg(&AuditRow::target, "target", "The machine, if it was another"),
            arg(&AuditRow::outcome, "outcome", "Such as ok, failed or refused"),
            arg(&AuditRow::exit_code, "exit_code", "Of the command that it ran"),
            arg(&AuditRow::duration_ms, "duration_ms", "How long it ran"),
            arg(&AuditRow::approval_id, "approval_id", "The approval that it is about, or that let it run"),
            arg(&AuditRow::approver, "approver", "Who answered that approval"),
            arg(&AuditRow::approval_scope, "approval_scope", "once, always, or a period such as for 1h"),
            arg(&AuditRow::command, "command", "What would be done, or was"),
            arg(&AuditRow::arguments, "arguments", "As JSON text, with secrets masked"),
            arg(&AuditRow::note, "note", "Why it failed or was refused"),
            arg(&AuditRow::parts, "parts", "As JSON text: the result of each machine or job, failures first")};
  }
};

struct AuditPage {
  std::vector<AuditRow> rows;
  MaybeText next_cursor;

  static Fields<AuditPage> fields() {
    return {arg(&AuditPage::rows, "rows", "Newest first; each text is cut at 1,000 bytes"),
            arg(&AuditPage::next_cursor, "next_cursor", "Give this as cursor to search older rows")};
  }
};

struct PluginStatus {
  std::string name;
  MaybeText version;
  std::string state;
  bool isolated = false;
  std::optional<bool> owner;
  int64_t tools = 0;
  MaybeText path, error;

  static Fields<PluginStatus> fields() {
    return {arg(&PluginStatus::name, "name", "As in the config file"),
            arg(&PluginStatus::version, "version", "If it is loaded"),
            arg(&PluginStatus::state, "state", "running, services only, off or failed"),
            arg(&PluginStatus::isolated, "isolated", "Whether it has a process of its own"),
            arg(&PluginStatus::owner, "owner", "True if it may see the audit log and change settings"),
            arg(&PluginStatus::tools, "tools", "How many it offers"),
            arg(&PluginStatus::path, "path", "Its file, if the config names one"),
            arg(&PluginStatus::error, "error", "Why it failed")};
  }
};

struct Plugins {
  std::vector<PluginStatus> plugins;

  static Fields<Plugins> fields() {
    return {arg(&Plugins::plugins, "plugins", "The shipped ones, and those that the config names")};
  }
};

struct ShownSetting {
  std::string key, value, source;
  bool locked = false;
  std::optional<std::vector<std::string>> choices;
  MaybeText warning;

  static Fields<ShownSetting> fields() {
    return {arg(&ShownSetting::key, "key", "With dots"),
            arg(&ShownSetting::value, "value", "As set_setting takes it: a word, or JSON"),
            arg(&ShownSetting::source, "source", "default, store or file"),
            arg(&ShownSetting::locked, "locked", "Whether only the config file can change it"),
            arg(&ShownSetting::choices, "choices", "The values that it takes, if they are few"),
            arg(&ShownSetting::warning, "warning", "Why it has no effect")};
  }
};

struct Settings {
  std::vector<ShownSetting> settings;

  static Fields<Settings> fields() { return {arg(&Settings::settings, "settings", "Each as it is in force")}; }
};

struct Changed {
  std::string key;
  MaybeText before, after;
  bool loosens = false;
  MaybeText warning;

  static Fields<Changed> fields() {
    return {arg(&Changed::key, "key", "The setting"),
            arg(&Changed::before, "before", "Its old value, as set_setting takes it, if it had one"),
            arg(&Changed::after, "after", "Its value now, if it has one"),
            arg(&Changed::loosens, "loosens", "Whether clients may now do more"),
            arg(&Changed::warning, "warning", "Why it has no effect")};
  }
};

}  // namespace toolhost::admin
