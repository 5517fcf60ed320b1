#pragma once

#include "remote/scripts.hpp"

namespace toolhost::ssh {

/// Holds the JobOrder of toolhost-ssh-helper. It has secrets, so it is no argument.
inline constexpr const char* kJobVariable = "TOOLHOST_SSH_JOB";

/// A job that goes on without a connection.
struct JobOrder {
  Endpoint endpoint{};
  Seat seat{};
  Program program{};
  bool terminal = false;
  int lease_seconds = 0;  // With 0, it needs no lease.

  static Fields<JobOrder> fields() {
    return {arg(&JobOrder::endpoint, "endpoint", ""), arg(&JobOrder::seat, "seat", ""),
            arg(&JobOrder::program, "program", ""), arg(&JobOrder::terminal, "terminal", ""),
            arg(&JobOrder::lease_seconds, "lease_seconds", "")};
  }
};

}  // namespace toolhost::ssh
