#include "core/mcp/batch.hpp"

#include <mutex>

#include "core/mcp/session.hpp"

namespace toolhost::mcp {
namespace {

constexpr size_t kMaxBatch = 256;

class Collector : public Channel {
 public:
  Collector(std::shared_ptr<Channel> outer, size_t count) : outer_(std::move(outer)), open_(count) {}

  bool send(std::string_view message) override { return outer_->send(message); }

  void finish(std::string_view response, int /*http_status*/) override {
    const std::lock_guard lock(mutex_);
    responses_.push(JsonText::raw(std::string(response)));
    if (--open_ > 0) return;
    const bool any = responses_ != json_array();
    outer_->finish(any ? std::string_view(responses_.str()) : "", any ? 200 : 202);
  }

 private:
  const std::shared_ptr<Channel> outer_;
  std::mutex mutex_;
  size_t open_;
  JsonText responses_ = json_array();
};

}  // namespace

std::vector<std::shared_ptr<Request>> split_batch(const Request& batch) {
  if (!has_batches(batch.session->terms().revision)) {
    throw RpcError(kInvalidRequest, "Only revision 2025-03-26 has batches. Send the messages one by one.", 400);
  }
  const size_t count = batch.message().size();
  if (count == 0 || count > kMaxBatch)
    throw RpcError(kInvalidRequest, cat("A batch has 1 to ", kMaxBatch, " messages."), 400);
  const auto collector = std::make_shared<Collector>(batch.channel, count);
  std::vector<std::shared_ptr<Request>> requests;
  for (const Json item : batch.message().items()) {
    const auto& request =
        requests.emplace_back(std::make_shared<Request>(item.is_object() ? item.text() : "null", collector));
    request->session = batch.session;
    request->caller = batch.caller;
    if (request->method != "initialize" && !request->stateless) continue;
    request->shape = Request::Shape::malformed;
    request->fault.emplace(kInvalidRequest, "This message cannot be part of a batch.");
  }
  return requests;
}

}  // namespace toolhost::mcp
