#include <algorithm>
#include <toolhost/store.hpp>
#include <toolhost/testing.hpp>

#include "hosting/declaration.hpp"
#include "hosting/instance.hpp"
#include "hosting/masker.hpp"

namespace toolhost::testing {

using hosting::Kind;
using hosting::Operation;
using hosting::Stage;

class TestCall : public hosting::Invocation {
 public:
  hosting::Cancellation& cancellation() override { return cancellation_; }

 private:
  hosting::Cancellation cancellation_;
};

namespace {

Result to_result(const hosting::Reply& reply) {
  Result result{reply.failed, reply.text(), {}, {}};
  if (!reply.json().empty()) result.json.parse(reply.json());
  reply.for_each([&](hosting::Reply::Part part) {
    if (part.kind == TH_BLOCK) result.blocks.emplace_back(JsonDocument(part.bytes).root());
  });
  return result;
}

}  // namespace

class Host::Memory : public hosting::Backend {
 public:
  Memory(World initial, const th_plugin& entry) : world(std::move(initial)), instance(entry, *this) {}

  Result run(Kind kind, std::string_view name, std::string_view input, Stage stage) {
    const auto found = find(kind, name);
    if (stage == Stage::preview && !found->handler->has_preview()) throw Error(cat(name, " has no preview."));
    hosting::Awaited<TestCall> call;
    JsonDocument arguments;
    try {
      arguments = found->declared.input.repair(JsonDocument(input).root(), Leniency::types).parse();
    } catch (const SchemaError& error) {
      return {true, error.what(), {}, {}};
    }
    call.input = arguments.root();
    locked([&] { calls.push_back(&call); });
    call.run(*found->handler, stage);
    locked([&] { std::erase(calls, &call); });

    Result result = to_result(call.reply);
    if (stage == Stage::run && !result.failed && !found->declared.output_schema.absent()) {
      (void)Schema(found->declared.output_schema.parse().root()).repair(result.json.root(), Leniency::spelling);
    }
    return result;
  }

  void offer(std::string_view kind, Json declaration, std::unique_ptr<hosting::Handler> handler) override {
    auto added = std::make_shared<Offer>(Offer{hosting::Declaration::parse(kind, declaration), std::move(handler)});
    locked([&] { offers_[{added->declared.kind, added->declared.name}] = added; });
  }

  void withdraw(std::string_view kind, std::string_view name) override {
    locked([&] { offers_.erase({hosting::kind_of(kind), std::string(name)}); });
  }

  void log(int32_t /*level*/, std::string_view text) override {
    locked([&] { reports.emplace_back(text); });
  }

  JsonText request(Operation operation, hosting::Invocation* /*call*/, Json input) override {
    if (operation == Operation::services_call) return call_service(input["service"].string(), input["request"]);
    if (operation == Operation::caller_call_tool) throw Error("The host in memory cannot call other tools.");
    return locked([&] { return answer(operation, input); });
  }

  template <class Work>
  std::invoke_result_t<Work> locked(Work work) {
    const std::lock_guard lock(mutex_);
    return work();
  }

  World world;
  std::vector<std::string> reports;
  std::vector<hosting::Invocation*> calls;

 private:
  struct Offer {
    hosting::Declaration declared;
    std::unique_ptr<hosting::Handler> handler;
  };

  std::shared_ptr<Offer> find(Kind kind, std::string_view name) {
    const std::lock_guard lock(mutex_);
    const auto found = offers_.find({kind, std::string(name)});
    if (found == offers_.end()) throw Error(cat("The plugin offers no ", name_of(kind), " \"", name, "\"."));
    return found->second;
  }

  JsonText call_service(std::string_view name, Json request) {
    if (const auto given = world.services.find(std::string(name)); given != world.services.end()) {
      return given->second(request);
    }
    const Result result = run(Kind::service, name, request.text(), Stage::run);
    if (result.failed) throw Error(result.text);
    return result.json.root();
  }

  JsonText answer(Operation operation, Json input) {
    const std::string name(input["name"].string());
    switch (operation) {
      case Operation::settings_read:
        return Schema(input).repair(JsonDocument(world.settings).root(), Leniency::spelling);
      case Operation::settings_paths:
        return to_json(Paths{world.data_dir, world.plugin_dir, world.roots});
      case Operation::store_get: {
        const auto found = documents_.find(std::string(input["key"].string()));
        return found != documents_.end() ? to_json(found->second) : JsonText();
      }
      case Operation::store_list:
        return json_object({{"documents", list(input)}});
      case Operation::store_write:
        return json_object({{"written", write(from_json<std::vector<Store::Change>>(input["changes"]))}});
      case Operation::secrets_get:
        return world.secrets.contains(name) ? JsonText(world.secrets[name]) : JsonText();
      case Operation::secrets_set:
        world.secrets[name] = input["value"].string();
        break;
      case Operation::secrets_remove:
        world.secrets.erase(name);
        break;
      case Operation::secrets_mask:
        return masker().mask_string(input["text"], input["unfinished"].is_true());
      case Operation::secrets_any:
        return !masker().empty();
      case Operation::secrets_find:
        return masker().answer_find_request(input);
      case Operation::caller_describe:
        return to_json(world.caller);
      case Operation::client_capabilities:
        return json_object({{"elicitation", true}, {"sampling", true}, {"roots", true}});
      case Operation::client_ask:
        return ask(input);
      case Operation::client_progress:
      case Operation::client_log:
      case Operation::resources_updated:
        reports.emplace_back(input.text());
        break;
      default:
        break;
    }
    return json_object();
  }

  hosting::Masker masker() const {
    hosting::Masker all;
    for (const auto& [name, value] : world.secrets) all.add(value);
    return all;
  }

  JsonText ask(Json questions) {
    JsonText answers = json_object();
    for (const auto question : questions.members()) {
      const auto given = world.answers.find(std::string(question.key));
      if (given == world.answers.end()) throw Error(cat("World::answers has nothing for \"", question.key, "\"."));
      answers.add(question.key, given->second);
    }
    return answers;
  }

  JsonText list(Json page) {
    JsonText found = json_array();
    int64_t room = page["limit"].integer().value_or(100);
    for (const auto& [key, document] : documents_) {
      if (key.starts_with(page["prefix"].string()) && key > page["after"].string() && room-- > 0) {
        found.push(to_json(document));
      }
    }
    return found;
  }

  bool write(const std::vector<Store::Change>& changes) {
    const bool current = std::ranges::all_of(changes, [&](const Store::Change& change) {
      const int64_t version = documents_.contains(change.key) ? documents_[change.key].version : 0;
      return change.if_version.value_or(version) == version;
    });
    if (!current) return false;
    ++version_;
    for (const Store::Change& change : changes) {
      documents_.erase(change.key);
      if (!change.value.absent()) documents_[change.key] = {change.key, change.value, version_};
    }
    return true;
  }

  std::mutex mutex_;
  std::map<std::string, Store::Document> documents_;
  int64_t version_ = 0;

 public:
  // After the documents, which a stopping plugin may still use, and before the offers, which go first.
  hosting::Instance instance;

 private:
  std::map<std::pair<Kind, std::string>, std::shared_ptr<Offer>> offers_;
};

Host::Host(World world, const th_plugin& entry) : memory_(std::make_unique<Memory>(std::move(world), entry)) {
  memory_->instance.start();
}

Host::~Host() = default;

Result Host::call(std::string_view tool, std::string_view arguments) {
  return memory_->run(Kind::tool, tool, arguments, Stage::run);
}

Result Host::preview(std::string_view tool, std::string_view arguments) {
  return memory_->run(Kind::tool, tool, arguments, Stage::preview);
}

Result Host::run(std::string_view kind, std::string_view name, std::string_view input) {
  return memory_->run(hosting::kind_of(kind), name, input, Stage::run);
}

void Host::cancel_calls() {
  memory_->locked([&] {
    for (hosting::Invocation* call : memory_->calls) call->cancellation().cancel();
  });
}

World& Host::world() { return memory_->world; }

std::vector<std::string> Host::reports() const {
  return memory_->locked([&] { return memory_->reports; });
}

}  // namespace toolhost::testing
