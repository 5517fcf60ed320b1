#include "core/isolation/frame.hpp"

#include <cstring>

namespace toolhost::isolation {
namespace {

constexpr size_t kMaxFrameBytes = size_t{1} << 28U;

struct Header {
  uint64_t id, call;
  uint32_t key_size, body_size;
  uint32_t type, detail;
};

}  // namespace

void send_frame(Outlet& outlet, const Frame& frame) {
  const Header header{frame.id,
                      frame.call,
                      static_cast<uint32_t>(frame.key.size()),
                      static_cast<uint32_t>(frame.body.size()),
                      static_cast<uint32_t>(frame.type),
                      frame.detail};
  outlet.send({{reinterpret_cast<const char*>(&header), sizeof header}, frame.key, frame.body});
}

std::optional<Frame> take_frame(Inlet& inlet) {
  const std::string_view bytes = inlet.unread();
  Header header{};
  if (bytes.size() < sizeof header) return std::nullopt;
  std::memcpy(&header, bytes.data(), sizeof header);
  const size_t size = sizeof header + size_t{header.key_size} + header.body_size;
  if (size > kMaxFrameBytes || header.type > static_cast<uint32_t>(FrameType::log)) {
    throw Error("It sent a message that is malformed or larger than 256 MiB.");
  }
  if (bytes.size() < size) return std::nullopt;
  inlet.consume(size);
  return Frame{static_cast<FrameType>(header.type),
               header.id,
               header.call,
               static_cast<uint8_t>(header.detail),
               bytes.substr(sizeof header, header.key_size),
               bytes.substr(sizeof header + header.key_size, header.body_size)};
}

}  // namespace toolhost::isolation
