#include "engine/engine.hpp"

#include <algorithm>

#include "engine/endpoint.hpp"

namespace toolhost::containers {
namespace {

constexpr int kNotFound = 404;

/// The engine takes any start of an id, so "db" could mean a stranger whose id begins so.
bool is_chance_match(std::string_view given, std::string_view id, std::string_view name) {
  constexpr size_t kShortestId = 6;
  return given != name && given.size() < kShortestId && short_id(id).starts_with(given);
}

/// Inspects `path`. Empty if nothing, or more than one thing, goes by that name.
JsonDocument find_one(const Engine& engine, const std::string& path) try {
  return engine.find(path);
} catch (const Refusal& refusal) {
  const std::string reason = lower_case(refusal.what());
  if (contains(reason, "multiple ids") || contains(reason, "more than one result")) return {};
  throw;
}

Error not_found(std::string_view kind, std::string_view name, const Strings& known, std::string_view list_tool) {
  return Error{
      cat("There is no ", kind, " \"", name, "\".", did_you_mean(name, known), ' ', list_tool, " shows them.")};
}

Strings names_in(Json list) {
  Strings names;
  for (const Json item : list.items()) names.emplace_back(item["Name"].string(item["Spec"]["Name"].string()));
  return names;
}

std::string reason_in(const std::string& body) {
  try {
    return std::string(JsonDocument(body)["message"].string(body));
  } catch (const Error&) {
    return body;
  }
}

}  // namespace

const Address& Engine::address() const { return endpoint_->address; }

void Engine::pause(milliseconds time) const {
  if (wait_readable({cancel_fd_}, time) >= 0) throw Cancelled();
}

bool Engine::is_podman() const { return contains(get("/version")["Components"].text(), "Podman"); }

Response Engine::checked(const Request& request, const Sink& sink) const {
  constexpr int kAlreadySo = 304;
  Response response = endpoint_->send(request, sink, cancel_fd_);
  if (response.status < 300 || response.status == kAlreadySo) return response;
  const std::string reason = abridge(trim(reason_in(response.body)), 2000);
  if (reason == "Not Found" || reason == "page not found") {
    throw Refusal(response.status,
                  "This engine lacks that function. Podman has no Swarm, and an older one lacks more.");
  }
  throw Refusal(response.status, cat("The engine says: ", reason.empty() ? cat("status ", response.status) : reason));
}

JsonDocument Engine::send(const Request& request) const {
  const std::string body = checked(request, {}).body;
  return body.starts_with('{') || body.starts_with('[') ? JsonDocument(body) : JsonDocument();
}

JsonDocument Engine::get(const std::string& path, const Pairs& query) const {
  return send({.path = path, .query = query});
}

JsonDocument Engine::post(const std::string& path, const Pairs& query, const JsonText& body) const {
  return send({.method = "POST", .path = path, .query = query, .body = body});
}

JsonDocument Engine::remove(const std::string& path, const Pairs& query) const {
  return send({.method = "DELETE", .path = path, .query = query});
}

JsonDocument Engine::find(const std::string& path) const try { return get(path); } catch (const Refusal& refusal) {
  if (refusal.status == kNotFound) return {};
  throw;
}

void Engine::stream(const Request& request, const Sink& sink) const { checked(request, sink); }

void Engine::messages(const Request& request, const std::function<bool(Json)>& on_message) const {
  const auto hand_on = [&](std::string_view line) {
    if (trim(line).empty()) return true;
    const JsonDocument message(line);
    const std::string_view error = message["errorDetail"]["message"].string(message["error"].string());
    if (!error.empty()) throw Refusal(200, cat("The engine says: ", abridge(trim(error), 2000)));
    return on_message(message.root());
  };
  std::string held;
  bool wanted = true;
  stream(request, [&](std::string_view bytes) {
    for (size_t end = bytes.find('\n'); wanted && end != std::string_view::npos; end = bytes.find('\n')) {
      wanted = hand_on(std::exchange(held, {}).append(bytes.substr(0, end)));
      bytes.remove_prefix(end + 1);
    }
    held += bytes;
    return wanted;
  });
  if (wanted) hand_on(held);
}

std::optional<int64_t> Engine::exec(std::string_view container_id, const Command& command,
                                    const OutputSink& on_output) const {
  const bool has_input = !command.input.empty() || command.input_file >= 0;
  const JsonDocument made = post(cat("/containers/", container_id, "/exec"), {},
                                 json_object({{"Cmd", command.argv},
                                              {"Env", command.env},
                                              {"User", command.user},
                                              {"WorkingDir", command.folder},
                                              {"AttachStdin", has_input},
                                              {"AttachStdout", true},
                                              {"AttachStderr", true}}));
  const std::string path = cat("/exec/", made["Id"].string());
  Frames frames;
  stream({.method = "POST",
          .path = path + "/start",
          .body = json_object({{"Detach", false}, {"Tty", false}}),
          .input = has_input ? std::optional(command.input) : std::nullopt,
          .input_file = command.input_file,
          .silence = std::nullopt,
          .deadline = command.deadline},
         [&](std::string_view bytes) {
           frames.add(bytes, on_output);
           return true;
         });
  // A command can close its streams and go on.
  for (milliseconds time(1); Clock::now() < command.deadline; time = std::min(2 * time, milliseconds(250))) {
    if (const JsonDocument state = get(path + "/json"); !state["Running"].is_true()) return state["ExitCode"].integer();
    pause(time);
  }
  throw DeadlinePassed();
}

JsonDocument Engine::containers(std::string_view label) const {
  return get("/containers/json", {{"all", "1"}, filter_by("label", label)});
}

JsonDocument Engine::container(std::string_view name) const {
  const std::string given = checked_name("container", trim(name).substr(trim(name).starts_with('/') ? 1 : 0));
  JsonDocument found = find_one(*this, cat("/containers/", given, "/json"));
  if (found.root() && !is_chance_match(given, found["Id"].string(), container_name(found.root()))) return found;

  const JsonDocument all = containers();
  Strings names;
  Strings candidates;
  Json meant;
  for (const Json listed : all.root().items()) {
    names.push_back(container_name(listed));
    const bool is_service = listed["Labels"][kServiceLabel].string() == given;
    if (is_service) meant = listed;
    if (is_service || contains(lower_case(names.back()), lower_case(given))) candidates.push_back(names.back());
  }
  if (meant && candidates.size() == 1) return get(container_path(meant, "/json"));
  if (candidates.empty()) throw not_found("container", given, names, "list_containers");
  std::ranges::sort(candidates);
  throw Error(cat('"', given, candidates.size() > 1 ? "\" is ambiguous" : "\" is no container's name",
                  ". Give a whole name: ", abridge(join(candidates, ", "), 1000), '.'));
}

JsonDocument Engine::image(std::string_view name) const {
  const std::string given = checked_image(name);
  JsonDocument found = find_one(*this, cat("/images/", given, "/json"));
  const bool tagged_so = contains(found["RepoTags"].text(), given + ":latest");
  if (found.root() && (tagged_so || !is_chance_match(given, found["Id"].string(), ""))) return found;
  throw Error(cat("There is no image \"", given, "\" here. list_images shows them, and pull_image fetches one."));
}

JsonDocument Engine::network(std::string_view name) const {
  const std::string given = checked_name("network", name);
  JsonDocument found = find("/networks/" + given);
  if (found.root() && !is_chance_match(given, found["Id"].string(), found["Name"].string())) return found;
  throw not_found("network", given, names_in(get("/networks").root()), "list_networks");
}

JsonDocument Engine::volume(std::string_view name) const {
  const std::string given = checked_name("volume", name);
  // Podman takes the start of a name too.
  if (JsonDocument found = find("/volumes/" + given); found["Name"].string() == given) return found;
  throw not_found("volume", given, names_in(get("/volumes")["Volumes"]), "list_volumes");
}

JsonDocument Engine::swarm_service(std::string_view name) const {
  const std::string given = checked_name("service", name);
  JsonDocument found = find("/services/" + given);
  if (found.root() && !is_chance_match(given, found["ID"].string(), found["Spec"]["Name"].string())) return found;
  throw not_found("Swarm service", given, names_in(get("/services").root()), "list_swarm_services");
}

JsonDocument Engine::swarm_node(std::string_view name) const {
  const std::string given = checked_name("node", name);
  JsonDocument found = find("/nodes/" + given);
  if (found.root() && !is_chance_match(given, found["ID"].string(), found["Description"]["Hostname"].string())) {
    return found;
  }
  throw not_found("node", given, {}, "list_swarm_nodes");
}

std::pair<std::string, std::string> filter_by(std::string_view kind, std::string_view value) {
  return {"filters", value.empty() ? "" : json_object({{kind, json_array({value})}}).str()};
}

std::string container_name(Json container) {
  std::string_view name = container["Name"].string();
  // The other names are those of old-style links, such as /web/db. Podman may leave out the first slash.
  for (const Json listed : container["Names"].items()) {
    if (listed.string().find('/', 1) == std::string_view::npos) name = listed.string();
  }
  return std::string(name.substr(name.starts_with('/') ? 1 : 0));
}

std::string container_path(Json container, std::string_view rest) {
  return cat("/containers/", container["Id"].string(), rest);
}

void Frames::add(std::string_view bytes, const OutputSink& on_frame) {
  constexpr size_t kHeadBytes = 8;
  constexpr int kEngineError = 3;
  std::string_view rest = held_.append(bytes);
  while (rest.size() >= kHeadBytes) {
    size_t size = 0;
    for (const char byte : rest.substr(4, 4)) size = size << 8U | static_cast<unsigned char>(byte);
    if (size > 64 * kMegabyte) throw Error("The engine sent output in a form that toolhost does not know.");
    if (rest.size() < kHeadBytes + size) break;
    const std::string_view payload = rest.substr(kHeadBytes, size);
    if (rest[0] == kEngineError) throw Refusal(200, cat("The engine says: ", abridge(trim(payload), 2000)));
    on_frame(rest[0], payload);
    rest.remove_prefix(kHeadBytes + size);
  }
  held_.erase(0, held_.size() - rest.size());
}

}  // namespace toolhost::containers
