#include "core/stdio/stdio.hpp"

#include <atomic>

#include "core/base/outlet.hpp"

namespace toolhost {
namespace {

constexpr size_t kKeptRequestBytes = size_t{1} << 20U;
/// A client with many calls in flight can read this many replies while the next are made.
constexpr size_t kLinesPerWrite = 32;

}  // namespace

class StdioTransport::Lines : public mcp::Channel {
 public:
  explicit Lines(Fd fd) : outlet_(std::make_shared<Outlet>(std::move(fd), Outlet::WhenFull::wait)) {}

  bool send(std::string_view message) override {
    outlet_->send({message, "\n"});
    return true;
  }

  void finish(std::string_view response, int /*http_status*/) override {
    if (!response.empty()) send(response);
    if (--unanswered_ == 0) all_answered_.open();
  }

  void expect_answer() { ++unanswered_; }

  void close() {
    finish({}, 0);
    all_answered_.wait();
    outlet_->drain();
  }

 private:
  const std::shared_ptr<Outlet> outlet_;
  std::atomic<size_t> unanswered_ = 1;  // The input itself counts until close().
  hosting::Latch all_answered_;
};

StdioTransport::StdioTransport(mcp::Server& server, StandardStreams streams)
    : server_(server), input_(std::move(streams.input)), output_(std::make_shared<Lines>(std::move(streams.output))) {
  session_->set_stream(output_);
}

void StdioTransport::run() {
  Inlet inlet(size_t{128} << 10U);
  size_t searched = 0;  // How much of the unread part is known to hold no line break.
  while (searched < inlet.unread().size() || inlet.read_eagerly_from(input_.get())) {
    take_lines(inlet, searched);
    searched = inlet.unread().size();
    if (searched <= mcp::kMaxMessageBytes + 1) continue;
    refuse_unfinished_line(inlet);
    searched = 0;
  }
  take_line(inlet.unread());
  setup_.reset();
  session_->end_input();
  server_.end_listens();
  output_->close();
}

void StdioTransport::take_lines(Inlet& inlet, size_t searched) {
  const Outlet::Batch batch;
  size_t lines = 0;
  for (size_t end = 0; (end = inlet.unread().find('\n', searched)) != std::string_view::npos; searched = 0) {
    take_line(inlet.unread().substr(0, end));
    inlet.consume(end + 1);
    if (++lines % kLinesPerWrite == 0) Outlet::flush_batch();
  }
  setup_.reset();
}

/// Throws the line away as it comes. Some clients write the id last, and their refusal has to wait for that.
void StdioTransport::refuse_unfinished_line(Inlet& inlet) {
  const std::string start(inlet.unread().substr(0, mcp::kEnvelopeBytes));
  const JsonText early_id = mcp::id_around_params(start, "}}");
  if (!early_id.absent()) output_->send(mcp::message_too_large().response(early_id));
  do {
    inlet.consume(inlet.unread().size() - mcp::kEnvelopeBytes);
  } while (inlet.read_from(input_.get()) && !inlet.unread().contains('\n'));
  const std::string_view end = inlet.unread().substr(0, inlet.unread().find('\n'));
  if (early_id.absent()) output_->send(mcp::message_too_large().response(mcp::id_around_params(start, end)));
  inlet.consume(end.size());
}

void StdioTransport::take_line(std::string_view line) {
  if (line.ends_with('\r')) line.remove_suffix(1);
  if (line.size() > mcp::kMaxMessageBytes) {
    output_->send(mcp::message_too_large().response(mcp::id_around_params(line, line)));
    return;
  }
  if (!line.starts_with('{') && trim(line).empty()) return;
  server_.await_room();
  output_->expect_answer();
  if (request_.use_count() == 1) {
    std::atomic_thread_fence(std::memory_order_acquire);  // Pairs with the release by its last other owner.
#ifdef TOOLHOST_THREAD_SANITIZER
    std::shared_ptr(request_).reset();  // It knows no fences, and a step of the count acquires the same.
#endif
    request_->take(line);
  } else {
    request_ = std::make_shared<mcp::Request>(line, output_);
    request_->session = session_;
  }
  server_.receive(request_, server_.host().refresh(setup_));
  if (line.size() > kKeptRequestBytes) request_.reset();
}

}  // namespace toolhost
