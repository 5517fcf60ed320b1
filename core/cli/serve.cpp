#include <malloc.h>
#include <unistd.h>

#include <thread>

#include "core/base/workers.hpp"
#include "core/calls/document_watch.hpp"
#include "core/cli/commands.hpp"
#include "core/http/sites.hpp"
#include "core/loader/file_watch.hpp"
#include "core/setup/network.hpp"
#include "core/stdio/stdio.hpp"
#include "core/store/beacon.hpp"
#include "core/store/state_watcher.hpp"

namespace toolhost::cli {
namespace {

/// A save or a build is several writes in a row.
constexpr milliseconds kSettleTime{100};
constexpr Clock::time_point kNever = Clock::time_point::max();
constexpr seconds kTimeForCalls{2};
constexpr int kHeaps = 4;

/// Reloads when asked to or when files change, until it is time to stop.
void supervise(Loader& loader, const Fd& parent) {
  const Signals& signals = Signals::caught();
  const auto reloaded = std::make_shared<Event>();
  FileWatch files;
  Clock::time_point reload_at = kNever;
  const auto watch_files = [&] {
    files.watch(loader.watched_files());
    if (loader.missed_a_change()) reload_at = Clock::now() + kSettleTime;
  };
  watch_files();
  while (true) {
    const int ready = wait_readable({signals.stop.fd(), parent.get(), signals.hangup.fd(), reloaded->fd(), files.fd()},
                                    reload_at == kNever ? std::nullopt : std::optional(time_until(reload_at)));
    if (ready < 0) {
      reload_at = kNever;
      // On a worker, so that a plugin that is slow to start does not delay a signal to stop.
      run_on_worker([&loader, reloaded] {
        loader.reload();
        reloaded->set();
      });
    } else if (ready == signals.hangup.fd()) {
      signals.hangup.clear();
      reload_at = Clock::now();
    } else if (ready == reloaded->fd()) {
      reloaded->clear();
      watch_files();
    } else if (ready == files.fd()) {
      if (files.take_changes()) reload_at = Clock::now() + kSettleTime;
    } else {
      mark_shutting_down();
      return;
    }
  }
}

[[noreturn]] void serve_http(App& app, mcp::Server& server) {
  const HttpConfig& config = app.config()->http;
  http::MainSite site(app.host(), app.loader(), server, config);
  HttpConfig bound = config;
  bound.address = site.address();
  light_beacon(app.state().folder, setup::server_url(bound));
  log(LogLevel::info, cat("listening on ", site.bound_url(), "/mcp"));
  if (config.auth == Auth::token && app.state().tokens.list().empty()) {
    log(LogLevel::info,
        cat("No client has a token yet. Make one with: ", app.config()->command_line("token create NAME")));
  }
  if (!config.tls && !config.address.is_loopback()) {
    log(LogLevel::warning,
        "Tokens and results cross the network unencrypted. Set http.tls, or put a TLS proxy in front.");
  }
  supervise(app.loader(), Fd());
  server.stop(kTimeForCalls);
  site.stop(milliseconds(500));
  app.exit(kSuccess);
}

[[noreturn]] void serve_stdio(App& app, mcp::Server& server, const Fd& parent) {
  if (isatty(app.streams.input.get()) != 0) {
    log(LogLevel::info, "Serving MCP on stdio, for a client that starts this command. Ctrl-D ends it.");
  }
  StdioTransport transport(server, std::move(app.streams));
  std::thread([&transport] {
    transport.run();
    Signals::caught().stop.set();
  }).detach();
  supervise(app.loader(), parent);
  // Answering can wait for ever on a client that has stopped reading, so it gets a worker and a time limit.
  const auto stopped = std::make_shared<Event>();
  run_on_worker([&server, stopped] {
    server.stop(kTimeForCalls);
    stopped->set();
  });
  if (wait_readable({stopped->fd()}, kTimeForCalls + milliseconds(200)) < 0) exit_now(kSuccess);
  app.exit(kSuccess);
}

}  // namespace

// Neither returns: the transports' threads use these objects until the process has ended.
int serve(App& app, const Options& options) {
  // glibc would make eight heaps for each core, and each keeps the megabytes that a reload or a long reply has used.
  mallopt(M_ARENA_MAX, kHeaps);  // NOLINT(concurrency-mt-unsafe): no other thread runs yet.
  const Fd parent = watch_process(getppid());
  Signals::caught();
  Loader& loader = app.loader(options.http ? Interface::http : Interface::stdio);
  const StateWatcher state_watcher(app.state());
  const ChangeWatcher settings(app.state().changes, Topic::documents, [&loader] { loader.follow_store(); });
  mcp::Server& server = app.server();
  const DocumentWatch documents(app.host());
  if (options.http) serve_http(app, server);
  serve_stdio(app, server, parent);
}

}  // namespace toolhost::cli
