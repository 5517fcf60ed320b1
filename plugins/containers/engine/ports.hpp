// Published ports, and who holds them.
#pragma once

#include "work.hpp"

namespace toolhost::containers {

inline constexpr std::string_view kLoopback = "127.0.0.1";

struct Port {
  std::string address;  // Empty for all of the machine's.
  int64_t number = 0;
  std::string protocol;
};

/// "127.0.0.1:8080->80/tcp"
std::string describe_port(std::string_view address, std::string_view published, std::string_view inner);
/// Those that an inspected container asks for, or has got.
std::vector<Port> ports_in(Json bindings);

class PortUse {
 public:
  /// The ports of the containers for which `is_own` holds count as free.
  PortUse(const Work& work, const std::function<bool(Json listed)>& is_own);

  /// Who holds the port, in words, or "" if it is free. On another machine, only containers are seen.
  std::string holder(const Port& port) const;
  void claim(Port port, std::string holder);

 private:
  bool local_;
  std::vector<std::pair<Port, std::string>> held_;  // Our own have no holder.
};

}  // namespace toolhost::containers
