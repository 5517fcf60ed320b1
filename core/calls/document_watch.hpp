#pragma once

#include <map>
#include <memory>

#include "core/calls/host.hpp"

namespace toolhost {

/// Runs plugins' TH_KIND_STORE_WATCH handlers when their documents change, in whichever process.
class DocumentWatch {
 public:
  explicit DocumentWatch(Host& host);

 private:
  using Versions = std::map<std::weak_ptr<const Offer>, int64_t, std::owner_less<>>;

  void look();

  Host& host_;
  Versions seen_;
  ChangeWatcher watcher_;
};

}  // namespace toolhost
