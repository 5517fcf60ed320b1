// The cache behind the download service and the gallery.
#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <toolhost/services/download.hpp>

#include "helper.hpp"

namespace toolhost::packs {

inline bool is_url(std::string_view text) {
  const std::string start = lower_case(text.substr(0, 8));
  return start.starts_with("http://") || start.starts_with("https://");
}

/// Without the parts that may hold a password or a token.
inline std::string shown_url(std::string url) {
  url = url.substr(0, url.find_first_of("?#"));
  const size_t host = url.find("//") + 2;
  if (const size_t at = url.rfind('@', url.find('/', host)); at != std::string::npos) url.erase(host, at + 1 - host);
  return abridge(url, 300);
}

inline std::string cache_path(const Paths& paths, const std::string& url) {
  return cat(paths.data_dir, "/downloads/", digest(url));
}

/// A toolhost that ends during a download leaves its partial file. One that is under way is written all the time.
inline void remove_abandoned(const std::filesystem::path& folder) {
  std::error_code gone;
  const auto long_ago = std::filesystem::file_time_type::clock::now() - std::chrono::minutes(10);
  for (const auto& file : std::filesystem::directory_iterator(folder)) {
    if (file.path().has_extension() && file.last_write_time(gone) < long_ago) std::filesystem::remove(file, gone);
  }
}

inline void fetch_to(const std::string& path, const Download::Request& request, const Helper& helper) {
  const std::filesystem::path folder = std::filesystem::path(path).parent_path();
  std::filesystem::create_directories(folder);
  remove_abandoned(folder);
  std::string partial = path + ".XXXXXX";
  const Fd file(mkostemp(partial.data(), O_CLOEXEC));
  if (!file) throw system_failure(cat("Cannot write ", partial));
  try {
    helper.fetch(request.url, request.max_bytes, file.get());
    if (fdatasync(file.get()) != 0 || rename(partial.c_str(), path.c_str()) != 0) {
      throw system_failure(cat("Cannot write ", path));
    }
  } catch (const Error&) {
    unlink(partial.c_str());
    throw;
  }
}

inline Download::Reply download(const Paths& paths, const Download::Request& request, const Helper& helper) {
  if (!is_url(request.url) || request.url.contains('\0')) {
    throw Error("Only http and https URLs can be downloaded.");
  }
  const std::string path = cache_path(paths, request.url);
  struct stat copy{};
  const bool has_copy = stat(path.c_str(), &copy) == 0 && copy.st_size <= request.max_bytes;
  const int64_t age = std::chrono::system_clock::to_time_t(std::chrono::system_clock::now()) - copy.st_mtime;
  if (has_copy && age >= 0 && age < request.max_age_seconds) return {path};
  try {
    fetch_to(path, request, helper);
    return {path};
  } catch (const Error& error) {
    std::string reason = cat("Cannot download ", shown_url(request.url), ". ", error.what());
    if (!has_copy || helper.cancelled()) throw Error(reason);
    return {path, std::move(reason)};
  }
}

}  // namespace toolhost::packs
