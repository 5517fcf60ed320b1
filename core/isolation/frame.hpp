// The channel between toolhost and an isolated plugin. Both ends are this same program, so it has no version.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/base/inlet.hpp"
#include "core/base/outlet.hpp"

namespace toolhost::isolation {

/// The hidden command that the child runs.
inline constexpr const char* kChildCommand = "isolated-plugin";

// The child's descriptors. Answers have a socket of their own, so that they arrive while the child's
// main thread is inside the plugin.
inline constexpr int kMainSocket = 3;
inline constexpr int kAnswerSocket = 4;
inline constexpr int kLibraryCopy = 5;

enum class FrameType : uint8_t {
  // To the child.
  invoke,  // call, detail: Stage, key, body: the input.
  cancel,  // call.
  stop,
  answer,  // id, detail: failed, body: JSON or a reason.
  // To the host.
  started,   // detail: failed, key: name, body: version or a reason.
  done,      // call, detail: failed, body: Reply::packed.
  offer,     // id, detail: has a preview, key: kind, body: the declaration.
  withdraw,  // id, key: kind, body: name.
  request,   // id, call or 0, detail: Operation, body: JSON.
  log,       // detail: level, body.
};

struct Frame {
  FrameType type;
  uint64_t id = 0;
  uint64_t call = 0;
  uint8_t detail = 0;
  std::string_view key{};
  std::string_view body{};
};

void send_frame(Outlet& outlet, const Frame& frame);

/// The next frame if it has arrived whole. It is valid until the inlet is filled again. Throws Error for nonsense.
std::optional<Frame> take_frame(Inlet& inlet);

/// Names an offer in a way that outlasts a restart of the child.
inline std::string offer_key(std::string_view kind, std::string_view name) {
  return std::string(kind).append(" ").append(name);
}

}  // namespace toolhost::isolation
