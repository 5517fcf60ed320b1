#include "core/cli/app.hpp"

#include <unistd.h>

#include "core/http/sites.hpp"

namespace toolhost::cli {

const std::shared_ptr<const Config>& App::config() {
  if (!config_) {
    config_ = Config::load(config_file_);
    set_log_level(config_->log_level);
  }
  return config_;
}

Host& App::host() {
  if (host_) return *host_;
  Vault& vault = host_.emplace(config()).state.vault;
  // If the store fails, the last masker that it gave must do: the log is where that failure is reported.
  auto mask = [&vault, last = std::make_shared<const Masker>(),
               mutex = std::make_shared<std::mutex>()](std::string_view text) mutable {
    const std::lock_guard lock(*mutex);
    try {
      last = vault.masker();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
    }
    return last->mask(text);
  };
  mask("");  // Loads the first masker.
  set_log_mask(std::move(mask));
  host_->lent_endpoint = [this] {
    static const http::LentSite& site = *new http::LentSite(*host_, server());
    return site.url();
  };
  return *host_;
}

Loader& App::loader(Interface serving, const std::string& guest) {
  if (loader_) return *loader_;
  prefetch_plugins(*config());
  loader_.emplace(host(), serving, guest).load(config());
  return *loader_;
}

mcp::Server& App::server() {
  std::call_once(server_made_, [this] { server_.emplace(host()); });
  return *server_;
}

void App::print(std::string_view text) {
  if (write_all(streams.output.get(), text)) return;
  if (errno != EPIPE) log(LogLevel::error, system_failure("Cannot write the output").what());
  exit(kFailure);
}

void App::print_list(const JsonText& list, const std::vector<Row>& table, bool as_json, std::string_view when_empty) {
  if (as_json) return print_json(list);
  print(table.size() > 1 ? format_table(table) : cat(when_empty, '\n'));
}

void App::record(std::string command, std::string subject, const std::function<void()>& change) {
  state().audit.around({.caller = Caller::owner().id, .tool = std::move(command), .command = std::move(subject)},
                       change);
}

void App::tell(std::string_view text) { write_all(STDERR_FILENO, cat(text, '\n')); }

void App::exit(int code) {
  if (loader_) loader_->unload(seconds(1));
  if (host_) host_->state.database.close();
  exit_now(code);
}

}  // namespace toolhost::cli
