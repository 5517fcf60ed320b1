#pragma once

#include <curl/curl.h>

#include <array>
#include <memory>
#include <toolhost/posix.hpp>
#include <toolhost/text.hpp>

namespace toolhost::packs {

/// Writes what is at `url` to `fd`. Throws Error.
inline void fetch(const std::string& url, int64_t max_bytes, int fd) {
  struct Sink {
    int fd;
    int64_t room;
  } sink{fd, max_bytes};
  const curl_write_callback write = [](char* bytes, size_t /*one*/, size_t size, void* context) {
    Sink& to = *static_cast<Sink*>(context);
    to.room -= static_cast<int64_t>(size);
    return to.room >= 0 && write_all(to.fd, {bytes, size}) ? size : 0;
  };
  const std::unique_ptr<CURL, void (*)(CURL*)> curl(curl_easy_init(), curl_easy_cleanup);
  const auto set = [&](CURLoption option, auto value) {
    if (curl_easy_setopt(curl.get(), option, value) != CURLE_OK)
      throw Error(cat("libcurl lacks option ", +option, '.'));
  };
  std::array<char, CURL_ERROR_SIZE> reason{};
  set(CURLOPT_URL, url.c_str());
  set(CURLOPT_PROTOCOLS_STR, "http,https");
  set(CURLOPT_REDIR_PROTOCOLS_STR, lower_case(url).starts_with("http:") ? "http,https" : "https");
  set(CURLOPT_FOLLOWLOCATION, 1L);
  set(CURLOPT_MAXREDIRS, 10L);
  set(CURLOPT_FAILONERROR, 1L);
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_CONNECTTIMEOUT, 10L);
  set(CURLOPT_LOW_SPEED_LIMIT, 1L);
  set(CURLOPT_LOW_SPEED_TIME, 15L);
  set(CURLOPT_ACCEPT_ENCODING, "");
  set(CURLOPT_USERAGENT, "toolhost");
  set(CURLOPT_ERRORBUFFER, reason.data());
  set(CURLOPT_WRITEFUNCTION, write);
  set(CURLOPT_WRITEDATA, &sink);
  const CURLcode result = curl_easy_perform(curl.get());
  if (sink.room < 0) throw Error(cat("It is larger than ", max_bytes, " bytes."));
  if (result != CURLE_OK) throw Error(cat(reason[0] != '\0' ? reason.data() : curl_easy_strerror(result), '.'));
  long status = 0;
  curl_easy_getinfo(curl.get(), CURLINFO_RESPONSE_CODE, &status);
  if (status != 200) throw Error(cat("The server answered with status ", status, " and no file."));
}

}  // namespace toolhost::packs
