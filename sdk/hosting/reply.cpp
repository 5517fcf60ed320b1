#include "hosting/reply.hpp"

namespace toolhost::hosting {

std::string Reply::text() const {
  std::string lines;
  for_each([&](Part part) {
    if (part.kind == TH_TEXT) lines.append(lines.empty() ? "" : "\n").append(part.bytes);
  });
  return lines;
}

std::string_view Reply::json() const {
  std::string_view found;
  for_each([&](Part part) {
    if (part.kind == TH_JSON) found = part.bytes;
  });
  return found;
}

}  // namespace toolhost::hosting
