#include "core/config/address.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <cctype>
#include <toolhost/numbers.hpp>
#include <toolhost/text.hpp>

namespace toolhost {

std::optional<Address> Address::parse(std::string_view text) {
  const bool bracketed = text.starts_with('[');
  const size_t host_end = bracketed ? text.find(']') : std::min(text.find(':'), text.size());
  if (host_end == std::string_view::npos) return std::nullopt;
  Address address{lower_case(bracketed ? text.substr(1, host_end - 1) : text.substr(0, host_end)), {}};
  const bool is_name = !address.host.empty() && std::ranges::all_of(address.host, [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '.' || letter == '-' || letter == '_';
  });
  if (bracketed ? is_name || !address.is_numeric() : !is_name) return std::nullopt;
  // A port alone or a mistyped address is no name, though the resolver would make some address of it.
  if (address.host.find_first_not_of("0123456789.") == std::string::npos && !address.is_numeric()) return std::nullopt;

  const std::string_view rest = text.substr(host_end + (bracketed ? 1 : 0));
  if (rest.empty()) return address;
  address.port = parse_number<uint16_t>(rest.substr(1));
  if (rest[0] != ':' || !address.port) return std::nullopt;
  return address;
}

bool Address::is_numeric() const {
  in6_addr parsed{};
  return inet_pton(AF_INET, host.c_str(), &parsed) == 1 || inet_pton(AF_INET6, host.c_str(), &parsed) == 1;
}

bool Address::is_loopback() const {
  return host == "localhost" || host == "::1" || (host.starts_with("127.") && is_numeric());
}

std::string Address::text() const {
  const std::string name = !host.contains(':') ? host : cat('[', host, ']');
  return port ? cat(name, ':', *port) : name;
}

}  // namespace toolhost
