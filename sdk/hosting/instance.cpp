#include "hosting/instance.hpp"

#include <toolhost/call.hpp>

namespace toolhost::hosting {
namespace {

// The sizes that ABI version 1 began with. Later members must be checked against `size` before use.
constexpr size_t kFirstPluginSize = offsetof(th_plugin, stop) + sizeof(th_plugin::stop);
constexpr size_t kFirstOfferSize = offsetof(th_offer, release) + sizeof(th_offer::release);

Invocation& invocation(th_call* call) { return *static_cast<Invocation*>(call); }

void finish_call(th_call* call, th_status status) {
  invocation(call).reply.failed = status != TH_OK;
  invocation(call).done();
}

class NativeHandler : public Handler {
 public:
  NativeHandler(const th_host* host, const th_offer& offer)
      : host_(host), run_(offer.run), preview_(offer.preview), data_(offer.data), release_(offer.release) {}
  NativeHandler(const NativeHandler&) = delete;
  NativeHandler& operator=(const NativeHandler&) = delete;
  ~NativeHandler() override {
    if (release_ != nullptr) release_(data_);
  }

  bool has_preview() const override { return preview_ != nullptr; }

  void start(Stage stage, Invocation& call) const override {
    const th_status status = (stage == Stage::run ? run_ : preview_)(host_, &call, to_bytes(call.input.text()), data_);
    if (status != TH_PENDING) finish_call(&call, status);
  }

 private:
  const th_host* host_;
  th_handler run_, preview_;
  void* data_;
  void (*release_)(void*);
};

th_status take_offer(const th_host* host, const th_offer* offer, const th_sink* error) {
  return serve_plugin(error, [&] {
    if (offer == nullptr || offer->size < kFirstOfferSize) throw Error("Set th_offer.size to sizeof(th_offer).");
    auto handler = std::make_unique<NativeHandler>(host, *offer);
    if (offer->kind == nullptr || offer->run == nullptr) throw Error("An offer needs a kind and a run handler.");
    Instance::backend_of(host).offer(offer->kind, JsonDocument(to_view(offer->declaration)).root(), std::move(handler));
  });
}

int32_t find_argument(th_call* call, const char* name, th_bytes* value) {
  const Json found = invocation(call).input[name];
  *value = to_bytes(found.text());
  if (!found) return TH_ARGUMENT_ABSENT;
  return found.is_string() ? TH_ARGUMENT_STRING : TH_ARGUMENT_JSON;
}

constexpr th_host kHost{
    .size = sizeof(th_host),
    .abi_version = TH_ABI_VERSION,
    .get_extension = [](const th_host*, const char* id) { return find_extension(id); },
    .offer = take_offer,
    .withdraw =
        [](const th_host* host, const char* kind, const char* name) {
          serve_plugin(nullptr, [&] { Instance::backend_of(host).withdraw(kind, name); });
        },
    .log = [](const th_host* host, int32_t level,
              th_bytes text) { serve_plugin(nullptr, [&] { Instance::backend_of(host).log(level, to_view(text)); }); },
    .argument = find_argument,
    .reply = [](th_call* call, int32_t part, th_bytes bytes) { invocation(call).reply.add(part, to_view(bytes)); },
    .finish = finish_call,
    .is_cancelled = [](th_call* call) -> int32_t { return invocation(call).cancellation().cancelled() ? 1 : 0; },
    .cancel_fd =
        [](th_call* call) {
          int32_t fd = -1;
          serve_plugin(nullptr, [&] { fd = invocation(call).cancellation().fd(); });
          return fd;
        },
};

}  // namespace

Instance::Instance(const th_plugin& entry, Backend& backend) : th_host(kHost), entry_(entry), backend_(backend) {
  if (entry.abi_version != TH_ABI_VERSION) {
    throw Error(cat("It is built for plugin ABI version ", entry.abi_version, ", and this toolhost has version ",
                    TH_ABI_VERSION, ". Rebuild it with this toolhost's SDK."));
  }
  if (entry.size < kFirstPluginSize || entry.name == nullptr || entry.version == nullptr || entry.start == nullptr) {
    throw Error("Its th_entry is incomplete. Set size to sizeof(th_plugin), and give name, version and start.");
  }
}

Instance::~Instance() {
  if (started_ && entry_.stop != nullptr) entry_.stop(state_);
}

void Instance::start() {
  std::string reason;
  const th_sink sink = sink_into(reason);
  started_ = entry_.start(this, &state_, &sink) == TH_OK;
  if (!started_) throw Error(reason.empty() ? "Its start function failed without giving a reason." : reason);
}

}  // namespace toolhost::hosting
