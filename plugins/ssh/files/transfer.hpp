#pragma once

#include <toolhost/roots.hpp>

#include "files/sftp.hpp"
#include "machines/record.hpp"
#include "transport/pool.hpp"

namespace toolhost::ssh {

/// One file's way between here and a machine. It arrives under a temporary name and is then renamed.
class Transfer {
 public:
  struct Order {
    bool upload = false;
    std::string remote_path;
    bool overwrite = false;
    bool confined = true;  // To the machine's roots.
  };

  /// Checks both ends, and changes nothing. Throws Error.
  Transfer(Pool& pool, const Endpoint& endpoint, const Record& record, Place local, Order order, int cancel_fd);
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;
  ~Transfer();

  /// Returns the size. If it throws, the destination is as it was.
  uint64_t run(const Sftp::Progress& progress);

  const std::string& local_path() const { return local_.path; }
  const std::string& remote_path() const { return remote_; }
  uint64_t size() const { return source_.size; }

 private:
  std::string find_remote(const Record& record);
  void check_ends(const Record& record);
  uint64_t upload(const Sftp::Progress& progress);
  uint64_t download(const Sftp::Progress& progress);

  Place local_;
  Order order_;
  Pool::Lease connection_;
  std::optional<Sftp> sftp_;
  std::string remote_;
  Attributes source_;
  std::optional<Attributes> replaced_;
};

}  // namespace toolhost::ssh
