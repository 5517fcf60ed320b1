#pragma once

#include <string>
#include <toolhost/service.hpp>

/// The service that `lab` provides and `neighbour` uses.
struct Greeting {
  static constexpr const char* kName = "greeting";
  static constexpr const char* kProvider = "lab";

  struct Request {
    std::string text;
    static toolhost::Fields<Request> fields() { return {toolhost::arg(&Request::text, "text", "Any text")}; }
  };
  using Reply = Request;
};
