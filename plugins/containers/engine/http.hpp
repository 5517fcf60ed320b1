// One HTTP exchange with an engine, on a socket that is open already.
#pragma once

#include <functional>

#include "common.hpp"

namespace toolhost::containers {

/// An entry with an empty value is left out.
using Pairs = std::vector<std::pair<std::string, std::string>>;
/// Gets each piece of a body, and returns false when it wants no more.
using Sink = std::function<bool(std::string_view)>;

struct Request {
  std::string method = "GET";
  std::string path{};
  Pairs query{};
  JsonText body{};
  int archive = -1;  // A tar file to send as the body.
  Pairs headers{};
  std::optional<std::string> input{};  // Sent after the reply's head, to a connection that the engine has taken over.
  int input_file = -1;                 // Follows `input`.
  std::optional<milliseconds> silence = seconds(45);  // How long the engine may say nothing.
  Clock::time_point deadline = Clock::time_point::max();
};

struct Response {
  int status = 0;
  std::string api_version;
  std::string body;       // All of it after an error or without a sink.
  bool reusable = false;  // The connection can carry another request.
};

/// The connection broke, or the engine said nothing for too long.
class LinkError : public Error {
 public:
  using Error::Error;
};

class DeadlinePassed : public Error {
 public:
  DeadlinePassed() : Error("The time is up.") {}
};

class Cancelled : public Error {
 public:
  Cancelled() : Error("The work was cancelled.") {}
};

/// `prefix` goes before the request's path.
Response exchange(int socket, std::string_view prefix, const Request& request, const Sink& sink, int cancel_fd);

}  // namespace toolhost::containers
