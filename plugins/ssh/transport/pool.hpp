// Connections, kept between calls. Each is lent to one piece of work at a time, so no server's limit on
// sessions is ever near, and a slow reader holds up nobody else.
#pragma once

#include <condition_variable>
#include <functional>
#include <list>
#include <map>
#include <mutex>
#include <thread>

#include "transport/connection.hpp"

namespace toolhost::ssh {

class Pool : public std::enable_shared_from_this<Pool> {
 public:
  /// Destroying it gives the connection back. It keeps the pool alive.
  using Lease = std::unique_ptr<Connection, std::function<void(Connection*)>>;
  using Opener = std::function<void(Connection&, const Deadline&)>;

  Pool() = default;
  ~Pool();

  /// A connection on which `open` has succeeded. That is what proves a pooled one alive, so it must
  /// change nothing on the machine: it is repeated on a new connection if need be.
  Lease lease(const Endpoint& endpoint, int cancel_fd, const Opener& open);
  bool has_idle(const Endpoint& endpoint);

 private:
  struct Idle {
    std::unique_ptr<Connection> connection;
    Clock::time_point since;
  };
  struct Entry {
    std::vector<Idle> idle;  // The most recently used is last.
    size_t lent = 0;
    bool prefers_openssh = false;
  };

  Lease take(const Endpoint& endpoint, const std::string& key, int cancel_fd, bool& is_new);
  void give_back(const std::string& key, std::unique_ptr<Connection> connection);
  void forget_idle(const std::string& key);
  void tend();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<std::string, Entry> entries_;
  /// When the logins under way began, by the first server on their way.
  std::map<std::string, std::list<Clock::time_point>> logins_;
  Event closing_;
  std::thread tender_;
};

}  // namespace toolhost::ssh
