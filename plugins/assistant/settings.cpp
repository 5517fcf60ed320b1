#include "settings.hpp"

#include <toolhost/digest.hpp>
#include <toolhost/extend.hpp>

namespace toolhost::assistant {
namespace {

constexpr const char* kSettingsDocument = "settings";
constexpr int64_t kHostedContext = 128'000;
constexpr int64_t kOwnServerContext = 32'000;

std::string plain_url(std::string_view url) {
  url = trim(url);
  return std::string(url.substr(0, url.find_last_not_of('/') + 1));
}

void apply(const Choices& choices, Settings& settings) {
  if (choices.provider && *choices.provider != settings.provider) {
    settings.provider = *choices.provider;
    settings.base_url = settings.model = "";
  }
  if (choices.model && trim(*choices.model) != settings.model) {
    settings.model = trim(*choices.model);
    settings.model_context = 0;
  }
  if (choices.base_url) settings.base_url = plain_url(*choices.base_url);
  if (choices.instructions) settings.instructions = trim(*choices.instructions);
  settings.host_commands = choices.host_commands.value_or(settings.host_commands);
}

/// The address is part of the name, so that no change of settings can send a key anywhere else.
std::string secret_name(const Settings& settings) {
  const std::string address = settings.base_url.empty()
                                  ? plain_url(providers::provider_named(settings.provider).default_base_url)
                                  : settings.base_url;
  return cat("assistant/", settings.provider, '-', digest(address).substr(0, 32));
}

int64_t listed_context(const providers::Connection& connection, int cancel_fd) {
  try {
    for (const providers::Model& model : providers::list_models(connection, cancel_fd)) {
      if (model.id == connection.model) return model.context_tokens;
    }
  } catch (const providers::Failure&) {
    // A server can chat without having a list.
  }
  return 0;
}

}  // namespace

std::vector<std::string> provider_ids() {
  std::vector<std::string> ids;
  for (const providers::Provider& provider : providers::all_providers()) ids.emplace_back(provider.id);
  return ids;
}

Fields<Settings> Settings::fields() {
  using Self = Settings;
  return {arg(&Self::on, "on", ""),
          arg(&Self::provider, "provider", ""),
          arg(&Self::base_url, "base_url", ""),
          arg(&Self::model, "model", ""),
          arg(&Self::instructions, "instructions", ""),
          arg(&Self::host_commands, "host_commands", ""),
          arg(&Self::model_context, "model_context", "")};
}

Fields<Choices> Choices::fields() {
  return {arg(&Choices::provider, "provider", "Who answers").one_of(provider_ids()),
          arg(&Choices::base_url, "base_url", "The server's address").length(0, 2000),
          arg(&Choices::model, "model", "The model's id").length(0, 200),
          arg(&Choices::instructions, "instructions", "Added to every chat").length(0, 20'000),
          arg(&Choices::host_commands, "host_commands", "Gives admins' chats the shell tools")};
}

Fields<ConfigTable> ConfigTable::fields() {
  using Self = ConfigTable;
  return extend<Choices, Self>(
      {arg(&Self::max_steps, "max_steps", "How often the model is asked in one turn").range(2, 500).optional(),
       arg(&Self::context_tokens, "context_tokens", "How much the model can read").range(4000, 10'000'000),
       arg(&Self::agent_folders, "agent_folders", "The only folders in which to look for an agent").optional()});
}

Fields<SettingsForm> SettingsForm::fields() {
  using Self = SettingsForm;
  return extend<Choices, Self>({arg(&Self::on, "on", "").optional(), arg(&Self::key, "key", "").secret()});
}

Configuration::Configuration(const Plugin& plugin)
    : file_(plugin.settings<ConfigTable>()), store_(plugin), secrets_(plugin), owner_(plugin) {}

Settings Configuration::current() const {
  const auto stored = store_.get(kSettingsDocument);
  Settings settings = stored ? stored->as<Settings>() : Settings{.on = true};
  apply(file_, settings);
  if (settings.provider.empty()) settings.on = false;
  return settings;
}

Settings Configuration::with(const SettingsForm& form) const {
  Settings wanted = current();
  apply(form, wanted);
  Settings allowed = wanted;
  apply(file_, allowed);
  const JsonDocument asked = to_json(wanted).parse();
  const JsonDocument given = to_json(allowed).parse();
  const JsonDocument named = to_json<Choices>(form).parse();
  for (const auto [name, value] : named.root().members()) {
    if (asked[name].text() == given[name].text()) continue;
    throw Error(cat(name, " is locked, because [plugins.assistant] in the config file sets it. Change it there."));
  }
  return allowed;
}

providers::Connection Configuration::connection(const Settings& settings, const std::optional<std::string>& key) const {
  if (settings.provider.empty()) throw Error("Choose a provider first.");
  return {.provider = settings.provider,
          .base_url = settings.base_url,
          .key = key ? std::string(trim(*key)) : secrets_.get(secret_name(settings)).value_or(""),
          .model = settings.model,
          .search_path = file_.agent_folders};
}

int64_t Configuration::context_tokens(const Settings& settings) const {
  if (file_.context_tokens) return *file_.context_tokens;
  if (settings.model_context > 0) return settings.model_context;
  const bool is_own_server = providers::provider_named(settings.provider).base_url == providers::Need::required;
  return is_own_server ? kOwnServerContext : kHostedContext;
}

void Configuration::save(const SettingsForm& form, const std::string& by, int cancel_fd) const {
  Settings wanted = with(form);
  wanted.on = form.on;
  if (!form.on && !form.key) return (void)write(wanted, by, std::nullopt);

  const providers::Connection tried = connection(wanted, form.key);
  Settings meanwhile = current();
  meanwhile.on = meanwhile.on && form.on && wanted.provider == meanwhile.provider;
  meanwhile.instructions = wanted.instructions;
  meanwhile.host_commands = wanted.host_commands;
  const int64_t version = write(meanwhile, by, std::nullopt);

  if (form.on) {
    providers::test_connection(tried, cancel_fd);
    wanted.model_context = listed_context(tried, cancel_fd);
  } else if (!tried.key.empty()) {
    providers::check_key(tried, cancel_fd);
  }
  if (form.key) {
    tried.key.empty() ? secrets_.remove(secret_name(wanted)) : secrets_.set(secret_name(wanted), tried.key);
    owner_.record({.caller = by, .tool = "assistant_key", .command = tried.key.empty() ? "removed" : "set"});
  }
  write(wanted, by, version);
}

/// Returns the new version.
int64_t Configuration::write(const Settings& settings, const std::string& by, std::optional<int64_t> if_version) const {
  const JsonText before = to_json(current());
  const JsonText after = to_json(settings);
  if (!store_.write({{kSettingsDocument, after, if_version}})) {
    throw Error("Someone changed the assistant's settings during the test. Look at them, and save again.");
  }
  if (after != before) owner_.record({.caller = by, .tool = "assistant_settings", .command = after.str()});
  return store_.get(kSettingsDocument)->version;
}

}  // namespace toolhost::assistant
