#include "core/http/head.hpp"

#include <strings.h>

#include <algorithm>
#include <array>
#include <toolhost/text.hpp>

namespace toolhost::http {
namespace {

constexpr std::array<std::string_view, 3> kFraming{"Transfer-Encoding", "Connection", "Expect"};
constexpr std::array<std::string_view, 10> kSingle{"Host",
                                                   "Origin",
                                                   "Authorization",
                                                   "Content-Length",
                                                   "Content-Type",
                                                   "Transfer-Encoding",
                                                   "MCP-Protocol-Version",
                                                   "Mcp-Session-Id",
                                                   "Mcp-Method",
                                                   "Mcp-Name"};

bool is_control(char byte) { return (static_cast<unsigned char>(byte) < ' ' && byte != '\t') || byte == 0x7F; }
bool is_blank(char byte) { return byte == ' ' || byte == '\t'; }

}  // namespace

bool same_name(std::string_view one, std::string_view other) {
  return one.size() == other.size() && strncasecmp(one.data(), other.data(), one.size()) == 0;
}

bool Head::read(std::string_view text) {
  text_ = text;
  headers_.clear();
  framing_.clear();
  std::string_view rest = text_;
  for (size_t end = 0; (end = rest.find("\r\n")) != 0; rest.remove_prefix(end + 2)) {
    const std::string_view line = rest.substr(0, end);
    if (std::ranges::any_of(line, is_control)) return false;
    if (!framing_.empty()) {
      const size_t colon = line.find(':');
      const std::string_view name = line.substr(0, colon);
      if (colon == std::string_view::npos || name.empty() || std::ranges::any_of(name, is_blank)) return false;
      if (const std::string_view value = trim(line.substr(colon + 1)); !value.empty())
        headers_.push_back({name, value});
      if (std::ranges::none_of(kFraming, [&](auto framing) { return same_name(name, framing); })) continue;
    }
    framing_.append(line).append("\r\n");
  }
  framing_ += "\r\n";
  return true;
}

const std::string_view* Head::find(std::string_view name) const {
  const auto found = std::ranges::find_if(headers_, [&](const Header& header) { return same_name(header.name, name); });
  return found != headers_.end() ? &found->value : nullptr;
}

bool Head::is_ambiguous() const {
  return std::ranges::any_of(kSingle, [this](std::string_view name) {
    return std::ranges::count_if(headers_, [&](const Header& header) { return same_name(header.name, name); }) > 1;
  });
}

}  // namespace toolhost::http
