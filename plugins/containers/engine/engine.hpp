// The Docker Engine API, as one call or job uses it.
#pragma once

#include <memory>

#include "engine/http.hpp"

namespace toolhost::containers {

struct Address;
class Endpoint;

inline constexpr std::string_view kProjectLabel = "com.docker.compose.project";
inline constexpr std::string_view kServiceLabel = "com.docker.compose.service";

/// The engine's own answer to a request that it will not carry out.
class Refusal : public Error {
 public:
  Refusal(int code, const std::string& text) : Error(text), status(code) {}
  int status;
};

struct Command {
  Strings argv;
  Strings env{};
  std::string user{};
  std::string folder{};
  std::string input{};
  int input_file = -1;
  Clock::time_point deadline = Clock::time_point::max();
};

/// Stream 1 is stdout, and 2 is stderr.
using OutputSink = std::function<void(int stream, std::string_view)>;

/// Every function throws Refusal, LinkError or Cancelled. Copies are cheap.
class Engine {
 public:
  Engine(std::shared_ptr<Endpoint> endpoint, int cancel_fd) : endpoint_(std::move(endpoint)), cancel_fd_(cancel_fd) {}

  const Address& address() const;
  int cancel_fd() const { return cancel_fd_; }
  /// With -1, for the cleaning up that must follow a cancellation too.
  Engine cancelled_by(int cancel_fd) const { return {endpoint_, cancel_fd}; }
  void pause(milliseconds time) const;
  bool is_podman() const;

  JsonDocument send(const Request& request) const;
  JsonDocument get(const std::string& path, const Pairs& query = {}) const;
  JsonDocument post(const std::string& path, const Pairs& query = {}, const JsonText& body = {}) const;
  JsonDocument remove(const std::string& path, const Pairs& query = {}) const;
  /// As get(), with an absent root in place of "not found".
  JsonDocument find(const std::string& path) const;

  void stream(const Request& request, const Sink& sink) const;
  /// A stream of JSON lines. An error among them throws, although the reply began with 200.
  void messages(const Request& request, const std::function<bool(Json)>& on_message) const;

  /// Runs a command in a container, and returns its exit code. Throws DeadlinePassed, and the command then goes on.
  std::optional<int64_t> exec(std::string_view container_id, const Command& command, const OutputSink& on_output) const;

  /// Stopped ones too. `label` is "name" or "name=value".
  JsonDocument containers(std::string_view label = {}) const;
  /// Inspects one by name, id, or the name of its service in a stack. An error names the candidates.
  JsonDocument container(std::string_view name) const;
  JsonDocument image(std::string_view name) const;
  JsonDocument network(std::string_view name) const;
  JsonDocument volume(std::string_view name) const;
  JsonDocument swarm_service(std::string_view name) const;
  JsonDocument swarm_node(std::string_view name) const;

 private:
  Response checked(const Request& request, const Sink& sink) const;

  std::shared_ptr<Endpoint> endpoint_;
  int cancel_fd_;
};

/// The `filters` of a list, with one condition.
std::pair<std::string, std::string> filter_by(std::string_view kind, std::string_view value);
/// Of a container, listed or inspected.
std::string container_name(Json container);
/// "/containers/ID" and `rest`.
std::string container_path(Json container, std::string_view rest = {});

/// Splits the output of a container that has no terminal. Each piece comes behind 8 bytes: its stream and its size.
class Frames {
 public:
  /// Gives `on_frame` the whole frames so far.
  void add(std::string_view bytes, const OutputSink& on_frame);

 private:
  std::string held_;
};

}  // namespace toolhost::containers
