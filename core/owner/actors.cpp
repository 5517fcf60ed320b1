#include "core/owner/actors.hpp"

#include <toolhost/actor.hpp>
#include <toolhost/strings.hpp>

#include "core/loader/requests.hpp"
#include "core/owner/owner.hpp"

namespace toolhost {
namespace {

using hosting::Cancellation;
using hosting::Operation;

Caller caller_for(const toolhost::Actor::Person& person) {
  const auto [kind, name] = cut(person.id, ':');
  if (!hosting::is_portable_name(kind) || name.empty() || kind == "token" || kind == "stdio" || kind == "http") {
    throw Error(R"(An actor's id is KIND:NAME, such as "user:ada". The kinds token, stdio and http are the host's.)");
  }
  return {
      .id = person.id, .access = {.role = person.role}, .attended = true, .tag = person.tag, .without = person.without};
}

}  // namespace

Actors::~Actors() {
  while (!actors_.empty()) end(actors_.begin()->first);
}

JsonText Actors::serve(Operation operation, CoreCall* during, Json input) {
  if (operation == Operation::acting_begin) return begin(input);
  const int64_t handle = input["actor"].integer().value_or(0);
  if (operation == Operation::acting_open_endpoint) return open_endpoint(handle);
  if (operation == Operation::acting_end) {
    end(handle);
    return json_object();
  }

  std::unique_lock lock(mutex_);
  const std::shared_ptr<Actor> actor = find(handle);
  lock.unlock();
  Origin origin{.caller = &actor->caller, .started = Clock::now()};
  const auto cancel = [&] { origin.cancellation.cancel(); };
  const Cancellation::Listener on_end(actor->ended, cancel);
  const Cancellation::Listener on_cancel(during != nullptr ? during->cancellation() : actor->ended, cancel);
  hosting::Awaited<CoreCall> call(origin);
  call.depth = during != nullptr ? during->depth : CoreCall::kEntrance;
  call.may_block = during == nullptr || during->may_block;

  const Json request = input["request"];
  if (operation == Operation::acting_wait_for_change) return wait_for_change(host_, &call, request);
  if (operation == Operation::acting_list_tools)
    return serve_request(host_, "", Operation::caller_list_tools, &call, request);
  if (operation == Operation::acting_call_tool)
    return serve_request(host_, "", Operation::caller_call_tool, &call, request);
  // A service passes no policy, but the master switch stops whatever is done for a person.
  const auto require_not_paused = [this] {
    if (host_.setup()->config->policy.paused) throw Error("The owner has paused toolhost.");
  };
  require_not_paused();
  JsonText reply = serve_request(host_, "", Operation::services_call, &call, request);
  require_not_paused();  // The service may have waited, as for a terminal's output.
  return reply;
}

JsonText Actors::begin(Json input) {
  const auto actor = std::make_shared<Actor>();
  actor->caller = caller_for(from_json<toolhost::Actor::Person>(input));
  const std::lock_guard lock(mutex_);
  if (!places_.take({actor->caller.id})) throw Error(Places::refusal("calls"));
  actors_[++last_handle_] = actor;
  return json_object({{"actor", last_handle_}});
}

void Actors::end(int64_t handle) {
  std::unique_lock lock(mutex_);
  const auto ended = actors_.extract(handle);
  if (!ended) return;
  Actor& actor = *ended.mapped();
  places_.give_back({actor.caller.id});
  lock.unlock();
  actor.ended.cancel();
  if (!actor.token.empty()) host_.state.tokens.recall(actor.token);
}

JsonText Actors::open_endpoint(int64_t handle) {
  if (!host_.lent_endpoint) throw Error("This toolhost cannot serve HTTP.");
  std::string url = host_.lent_endpoint();
  const std::lock_guard lock(mutex_);
  const std::shared_ptr<Actor> actor = find(handle);
  if (actor->token.empty()) actor->token = host_.state.tokens.lend(actor->caller);
  return to_json(toolhost::Actor::Endpoint{std::move(url), actor->token});
}

std::shared_ptr<Actors::Actor> Actors::find(int64_t handle) const {
  const auto found = actors_.find(handle);
  if (found == actors_.end()) throw Error("The call was cancelled. Nothing has run.");
  return found->second;
}

}  // namespace toolhost
