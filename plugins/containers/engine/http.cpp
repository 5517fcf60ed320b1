#include "engine/http.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <boost/beast/http/basic_parser.hpp>

namespace toolhost::containers {
namespace {

namespace http = boost::beast::http;
using boost::beast::error_code;
using Text = boost::beast::string_view;

constexpr size_t kBufferBytes = 65536;
constexpr size_t kMaxBodyBytes = 256 * kMegabyte;

/// httplib cannot use a socket that it did not open, nor send after a reply has begun. Beast's parser does no I/O.
class Parser : public http::basic_parser<false> {
 public:
  explicit Parser(const Sink& sink) : sink_(sink) {
    eager(true);
    header_limit(kBufferBytes);
    body_limit(UINT64_MAX);
  }

  /// Returns how much it has used.
  size_t take(std::string_view bytes) {
    size_t used = 0;
    error_code error;
    while (!error && used < bytes.size() && !finished()) {
      used += put(boost::asio::buffer(bytes.substr(used)), error);
    }
    if (error && error != http::error::need_more) throw LinkError("what it sent is not HTTP");
    return used;
  }

  void take_end() {
    error_code error = http::error::end_of_stream;
    if (got_some()) put_eof(error = {});
    if (error) throw LinkError("it closed the connection before its reply was complete");
  }

  bool finished() const { return is_done() || satisfied_; }

  Response response;

 private:
  void on_response_impl(int code, Text /*reason*/, int /*version*/, error_code& /*error*/) override {
    response.status = code;
  }
  void on_field_impl(http::field /*field*/, Text name, Text value, error_code& /*error*/) override {
    if (boost::beast::iequals(name, "Api-Version")) response.api_version.assign(value.data(), value.size());
  }
  size_t on_body_impl(Text body, error_code& /*error*/) override {
    if (sink_ && response.status < 300) {
      satisfied_ = satisfied_ || !sink_({body.data(), body.size()});
    } else if (response.body.append(body.data(), body.size()).size() > kMaxBodyBytes) {
      throw Error(cat("The engine's reply is larger than the limit of ", kMaxBodyBytes / kMegabyte, " MB."));
    }
    return body.size();
  }
  size_t on_chunk_body_impl(uint64_t /*left*/, Text body, error_code& error) override {
    return on_body_impl(body, error);
  }
  void on_request_impl(http::verb, Text, Text, int, error_code&) override {}
  void on_header_impl(error_code&) override {}
  void on_body_init_impl(const boost::optional<uint64_t>&, error_code&) override {}
  void on_chunk_header_impl(uint64_t, Text, error_code&) override {}
  void on_finish_impl(error_code&) override {}

  const Sink& sink_;
  bool satisfied_ = false;
};

std::string percent_encoded(std::string_view text) {
  constexpr std::string_view kDigits = "0123456789ABCDEF";
  std::string encoded;
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    if (std::isalnum(byte) != 0 || contains("-_.~/:@", {&letter, 1})) {
      encoded += letter;
    } else {
      encoded += {'%', kDigits[byte / 16], kDigits[byte % 16]};
    }
  }
  return encoded;
}

std::string head_of(std::string_view prefix, const Request& request) {
  std::string head = cat(request.method, ' ', prefix, percent_encoded(request.path));
  char separator = '?';
  for (const auto& [name, value] : request.query) {
    if (!value.empty()) head += cat(std::exchange(separator, '&'), name, '=', percent_encoded(value));
  }
  head += " HTTP/1.1\r\nHost: docker\r\n";
  for (const auto& [name, value] : request.headers) {
    if (!value.empty()) head += cat(name, ": ", value, "\r\n");
  }
  if (request.archive >= 0) {
    head += cat("Content-Type: application/x-tar\r\nContent-Length: ", lseek(request.archive, 0, SEEK_END), "\r\n");
  } else if (request.method != "GET") {
    head += cat("Content-Type: application/json\r\nContent-Length: ", request.body.str().size(), "\r\n");
  }
  return head + "\r\n";
}

/// What is still to be sent. The engine may answer before it has read it all, so sending never blocks.
class Outbox {
 public:
  Outbox(int socket, std::string text, int file) : socket_(socket), text_(std::move(text)), file_(file) {}

  bool pending() const { return sent_ < text_.size() || file_ >= 0 || closing_; }
  bool refused() const { return refused_; }

  void end_with(std::string_view input, int file) {
    text_ += input;
    file_ = file;
    closing_ = true;
  }

  void send_some() {
    if (sent_ == text_.size() && file_ >= 0) refill();
    const ssize_t sent = send(socket_, text_.data() + sent_, text_.size() - sent_, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent >= 0) {
      sent_ += sent;
    } else if (errno != EAGAIN && errno != EINTR) {
      refused_ = true;  // The reply may still say why.
      sent_ = text_.size();
      file_ = -1;
    }
    if (sent_ == text_.size() && file_ < 0 && std::exchange(closing_, false)) shutdown(socket_, SHUT_WR);
  }

 private:
  void refill() {
    text_.resize(4 * kBufferBytes);
    const ssize_t got = pread(file_, text_.data(), text_.size(), offset_);
    if (got < 0) throw system_failure("Cannot read the archive");
    text_.resize(got);
    sent_ = 0;
    offset_ += got;
    if (got == 0) file_ = -1;
  }

  int socket_;
  std::string text_;
  size_t sent_ = 0;
  int file_;
  off_t offset_ = 0;
  bool closing_ = false;
  bool refused_ = false;
};

/// The socket's events.
int await(int socket, bool sending, const Request& request, int cancel_fd) {
  std::array<pollfd, 2> watched{{{socket, static_cast<short>(POLLIN | (sending ? POLLOUT : 0)), 0},  //
                                 {cancel_fd, POLLIN, 0}}};
  const auto left = std::chrono::ceil<milliseconds>(request.deadline - Clock::now());
  if (left.count() <= 0) throw DeadlinePassed();
  const milliseconds time = std::min(left, request.silence.value_or(std::chrono::hours(1)));
  const int ready = poll(watched.data(), watched.size(), static_cast<int>(time.count()));
  if (watched[1].revents != 0) throw Cancelled();
  if (ready == 0 && time == request.silence) throw LinkError(cat("it said nothing for ", time.count() / 1000, " s"));
  return watched[0].revents;
}

}  // namespace

Response exchange(int socket, std::string_view prefix, const Request& request, const Sink& sink, int cancel_fd) {
  if (cancel_fd >= 0 && wait_readable({cancel_fd}, milliseconds(0)) >= 0) throw Cancelled();
  Parser parser(sink);
  Outbox outbox(socket, head_of(prefix, request) + request.body.str(), request.archive);
  outbox.send_some();
  bool input_due = request.input.has_value();
  std::string unparsed;
  std::array<char, kBufferBytes> buffer;
  while (!parser.finished()) {
    const int events = await(socket, outbox.pending(), request, cancel_fd);
    if ((events & POLLOUT) != 0) outbox.send_some();
    if ((events & ~POLLOUT) == 0) continue;
    const ssize_t got = recv(socket, buffer.data(), buffer.size(), MSG_DONTWAIT);
    if (got < 0 && (errno == EAGAIN || errno == EINTR)) continue;
    if (got <= 0) {
      parser.take_end();
      return std::move(parser.response);
    }
    unparsed.append(buffer.data(), got);
    unparsed.erase(0, parser.take(unparsed));
    if (parser.is_header_done() && std::exchange(input_due, false)) outbox.end_with(*request.input, request.input_file);
  }
  const bool all_sent = !outbox.pending() && !outbox.refused() && !request.input;
  parser.response.reusable = parser.is_done() && parser.keep_alive() && unparsed.empty() && all_sent;
  return std::move(parser.response);
}

}  // namespace toolhost::containers
