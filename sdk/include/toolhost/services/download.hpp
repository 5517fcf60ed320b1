// Fetches a URL into a cache that all plugins share, so that none of them has to load an HTTP library.
//
//   const Use<Download> download(plugin);
//   const std::string file = download({.url = settings.catalog, .max_age_seconds = 3600}, call).path;
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <toolhost/service.hpp>

namespace toolhost {

/// Throws Error if the server gives no file within the limit and the cache has none. It passes no policy, so give it
/// URLs that the owner chose, never a caller's own.
struct Download {
  static constexpr const char* kName = "download";
  static constexpr const char* kProvider = "packs";

  struct Request {
    std::string url{};  // http or https. Redirects are followed, but never from https to http.
    int64_t max_bytes = int64_t{16} << 20U;
    int64_t max_age_seconds = 0;  // A copy this young is used without asking the server.

    static Fields<Request> fields() {
      return {arg(&Request::url, "url", ""), arg(&Request::max_bytes, "max_bytes", "").range(1, 1e10).optional(),
              arg(&Request::max_age_seconds, "max_age_seconds", "").optional()};
    }
  };

  struct Reply {
    std::string path{};                  // Only for reading. A later download replaces it in one step, by renaming.
    std::optional<std::string> stale{};  // Why the download failed, if this is an earlier copy.

    static Fields<Reply> fields() { return {arg(&Reply::path, "path", ""), arg(&Reply::stale, "stale", "")}; }
  };
};

}  // namespace toolhost
