#pragma once

#include <memory>

#include "core/base/inlet.hpp"
#include "core/base/process.hpp"
#include "core/mcp/server.hpp"

namespace toolhost {

/// MCP on standard input and output, one message to a line.
class StdioTransport {
 public:
  StdioTransport(mcp::Server& server, StandardStreams streams);

  /// Returns when the input has ended, and everything in it has been answered.
  void run();

 private:
  class Lines;
  void take_lines(Inlet& inlet, size_t searched);
  void take_line(std::string_view line);
  void refuse_unfinished_line(Inlet& inlet);

  mcp::Server& server_;
  Fd input_;
  std::shared_ptr<Lines> output_;
  std::shared_ptr<mcp::Session> session_ = std::make_shared<mcp::Session>();
  std::shared_ptr<mcp::Request> request_;  // The latest, kept for its memory.
  std::shared_ptr<const Setup> setup_;     // Held only while there is input, so that old plugins can go.
};

}  // namespace toolhost
