// The tools for images.
#include <fcntl.h>
#include <re2/re2.h>

#include <deque>
#include <toolhost/terminal.hpp>

#include "engine/archive.hpp"
#include "engine/registry.hpp"
#include "model/dockerignore.hpp"
#include "tools/tools.hpp"

namespace toolhost::containers {
namespace {

struct Build : Named {
  std::string context;
  std::string dockerfile = "Dockerfile";
  std::map<std::string, std::string> build_args;
  std::string target;
  bool no_cache = false;
};

struct Tagging : Named {
  std::string tag;
};

struct RemoveImageInput : Named {
  bool force = false;
};

struct Pruning : Named {
  bool unused = false;
};

struct ImageSummary {
  static constexpr std::string_view kPlural = "images";
  std::string image{};
  std::string id{};
  double size_mb = 0;
  std::string created{};

  static Fields<ImageSummary> fields() {
    return {arg(&ImageSummary::image, "image", "The image's name"), arg(&ImageSummary::id, "id", "The start of its id"),
            arg(&ImageSummary::size_mb, "size_mb", "With the layers that it shares"),
            arg(&ImageSummary::created, "created", "When it was built")};
  }
};

struct InspectedImage : ImageSummary {
  Strings tags{};
  MaybeStrings digests{};
  std::string platform{};
  MaybeStrings entrypoint{};
  MaybeStrings command{};
  MaybeText user{};
  MaybeStrings env{};
  MaybeStrings ports{};
  MaybeStrings volumes{};
  Strings used_by{};
  std::optional<JsonText> detail{};

  static Fields<InspectedImage> fields() {
    return extend<ImageSummary, InspectedImage>(
        {arg(&InspectedImage::tags, "tags", "All of its names"),
         arg(&InspectedImage::digests, "digests", "What registries know it by"),
         arg(&InspectedImage::platform, "platform", "Such as linux/amd64"),
         arg(&InspectedImage::entrypoint, "entrypoint", "The program that it runs"),
         arg(&InspectedImage::command, "command", "Its default command or arguments"),
         arg(&InspectedImage::user, "user", "Whom it runs as"),
         arg(&InspectedImage::env, "env", "Its variables, as NAME=value"),
         arg(&InspectedImage::ports, "ports", "Those that it listens on"),
         arg(&InspectedImage::volumes, "volumes", "The folders in which it keeps data"),
         arg(&InspectedImage::used_by, "used_by", "The containers made from it"),
         arg(&InspectedImage::detail, "detail", "The engine's whole record")});
  }
};

struct Pulled : ImageSummary {
  bool changed = false;

  static Fields<Pulled> fields() {
    return extend<ImageSummary, Pulled>(
        {arg(&Pulled::changed, "changed", "Whether the name now stands for another image than before")});
  }
};

struct RemovedImage : Removed {
  bool data_deleted = false;

  static Fields<RemovedImage> fields() {
    return extend<Removed, RemovedImage>(
        {arg(&RemovedImage::data_deleted, "data_deleted", "False if it still has another name")});
  }
};

struct Pruned {
  size_t entries_removed = 0;
  double freed_mb = 0;

  static Fields<Pruned> fields() {
    return {arg(&Pruned::entries_removed, "entries_removed", "Names and layers"),
            arg(&Pruned::freed_mb, "freed_mb", "The disk space gained")};
  }
};

struct ImageStatus {
  std::string image{};
  std::string status{};
  MaybeText error{};
  MaybeText used_by{};

  static Fields<ImageStatus> fields() {
    return {arg(&ImageStatus::image, "image", "The image's name"),
            arg(&ImageStatus::status, "status", "current, newer available, pinned, built here or unknown"),
            arg(&ImageStatus::error, "error", "Why it is unknown"),
            arg(&ImageStatus::used_by, "used_by", "The containers made from it")};
  }
};

struct ImageStatuses {
  std::vector<ImageStatus> images{};

  static Fields<ImageStatuses> fields() { return {arg(&ImageStatuses::images, "images", "Each that was checked")}; }
};

Strings tags_of(Json image) {
  Strings tags = strings_in(image["RepoTags"]);
  std::erase(tags, "<none>:<none>");
  return tags;
}

ImageSummary image_summary(const std::string& name, Json image) {
  const int64_t created = image["Created"].is_string() ? parse_time(image["Created"].string()).value_or(0)
                                                       : number_in(image["Created"]) * kBillion;
  return {name, short_id(image["Id"].string()), in_megabytes(number_in(image["Size"])), format_time(created)};
}

Listed<ImageSummary> list_images(const Work& work, const Listing& in) {
  const JsonDocument images = work.engine.get("/images/json");
  Page page(in);
  for (const Json image : images.root().items()) {
    const Strings tags = tags_of(image);
    for (const std::string& tag : tags) page.add(tag, image);
    if (tags.empty()) page.add(cat("untagged ", short_id(image["Id"].string())), image);
  }
  return page.rows(image_summary);
}

InspectedImage inspect_image(const Work& work, const Named& in) {
  const JsonDocument image = work.engine.image(in.name);
  const Json config = image["Config"];
  const Mask mask(config["Env"]);
  InspectedImage shown{image_summary(checked_image(in.name), image.root())};
  shown.tags = tags_of(image.root());
  shown.digests = if_any(strings_in(image["RepoDigests"]));
  shown.platform = cat(image["Os"].string(), '/', image["Architecture"].string());
  shown.entrypoint = if_any(mask.command(strings_in(config["Entrypoint"]), values_shown(in)));
  shown.command = if_any(mask.command(strings_in(config["Cmd"]), values_shown(in)));
  shown.user = if_any(text_in(config["User"]));
  shown.env = if_any(mask.variables(config["Env"], values_shown(in)));
  shown.ports = if_any(keys_in(config["ExposedPorts"]));
  shown.volumes = if_any(keys_in(config["Volumes"]));
  shown.used_by = containers_using(work, "ancestor", image["Id"].string());
  shown.detail = detail_of(image.root(), in, mask);
  return shown;
}

Pulled pull_image(const Work& work, const Named& in) {
  const std::string name = checked_image(in.name);
  const JsonDocument before = work.engine.find(cat("/images/", name, "/json"));
  pull(work, name);
  const JsonDocument after = work.engine.image(name);
  return {image_summary(name, after.root()), before["Id"].string() != after["Id"].string()};
}

Strings base_images(const std::string& dockerfile) {
  static const RE2 from(R"((?im)^\s*FROM\s+(?:--\S+\s+)*([\w.:/@-]+))");
  Strings images;
  re2::StringPiece rest(dockerfile);
  for (std::string image; RE2::FindAndConsume(&rest, from, &image);) images.push_back(image);
  return images;
}

Preview preview_build(const Work& work, const Build& in) {
  return {.command =
              cat("build ", checked_image(in.name), " from ", in.dockerfile, " in ", work.roots().resolve(in.context))};
}

ImageSummary build_image(const Work& work, const Build& in) {
  const Roots roots = work.roots();
  const Place folder = roots.place(in.context);
  const auto read = [&](const Place& file) { return file.read(kMegabyte); };
  const Place dockerfile = roots.place(cat(folder.path, '/', in.dockerfile));
  if (!is_within(dockerfile.path, folder.path)) throw Error("dockerfile: it must lie within the context.");
  const Strings bases = base_images(read(dockerfile));
  const std::string inner = dockerfile.path.substr(folder.path.size() + 1);
  const Place ignore_file = roots.place(folder.path + "/.dockerignore");
  const Dockerignore ignored(ignore_file.look() ? read(ignore_file) : "", inner);
  const Fd tar = scratch_file(work);
  pack(work, folder, "", tar.get(),
       [&](const std::string& path, bool is_folder) { return ignored.skips(path, is_folder); });

  std::deque<std::string> last;
  const auto on_message = [&](Json message) {
    if (const std::string text(trim(clean_text(message["stream"].string()))); !text.empty()) {
      work.report(last.emplace_back(utf8_suffix(work.context.secrets.mask(text), 1000)));
    }
    if (last.size() > 15) last.pop_front();
    return true;
  };
  const Pairs query{{"t", checked_image(in.name)},
                    {"dockerfile", inner},
                    {"target", in.target},
                    {"forcerm", "1"},
                    {"nocache", in.no_cache ? "1" : ""},
                    {"buildargs", to_json(in.build_args).str()}};
  try {
    work.engine.messages({.method = "POST",
                          .path = "/build",
                          .query = query,
                          .archive = tar.get(),
                          .headers = {registry_log_ins(work, bases)},
                          .silence = std::nullopt},
                         on_message);
  } catch (const Refusal& refusal) {
    throw Error(cat("The build failed. ", refusal.what(), '\n', join({last.begin(), last.end()}, "\n")));
  }
  return image_summary(checked_image(in.name), work.engine.image(in.name).root());
}

ImageSummary tag_image(const Work& work, const Tagging& in) {
  const JsonDocument image = work.engine.image(in.name);
  const auto [repository, tag] = split_image(checked_image(in.tag));
  work.engine.post(cat("/images/", image["Id"].string(), "/tag"), {{"repo", repository}, {"tag", tag}});
  return image_summary(cat(repository, ':', tag), image.root());
}

Preview preview_remove_image(const Work& work, const RemoveImageInput& in) {
  const JsonDocument image = work.engine.image(in.name);
  return {.command = cat("remove the image ", trim(in.name), in.force ? ", by force" : ""),
          .details = cat("id: ", short_id(image["Id"].string()), "\ntags: ", join(tags_of(image.root()), ", "))};
}

RemovedImage remove_image(const Work& work, const RemoveImageInput& in) {
  const JsonDocument steps = work.engine.remove("/images/" + checked_image(in.name), {{"force", in.force ? "1" : ""}});
  return {{checked_image(in.name)}, contains(steps.root().text(), R"("Deleted")")};
}

Preview preview_pruning(const Work& /*work*/, const Pruning& in) {
  return {.command = cat("remove every ", in.unused ? "" : "untagged ", "image that no container uses"),
          .details = "A stack can no longer roll back to an image that is gone."};
}

Pruned prune_images(const Work& work, const Pruning& in) {
  const JsonDocument report = work.engine.send({.method = "POST",
                                                .path = "/images/prune",
                                                .query = {filter_by("dangling", in.unused ? "false" : "true")},
                                                .silence = std::nullopt});
  return {report["ImagesDeleted"].size(), in_megabytes(number_in(report["SpaceReclaimed"]))};
}

ImageStatus check_one(const Work& work, const std::string& name) try {
  const JsonDocument here = work.engine.image(name);
  if (contains(name, "@") || name.starts_with("sha256:")) return {name, "pinned"};
  if (here["RepoDigests"].size() == 0) return {name, "built here"};
  const JsonDocument there =
      work.engine.send({.path = cat("/distribution/", name, "/json"), .headers = {registry_log_in(work, name)}});
  return {name,
          contains(here["RepoDigests"].text(), there["Descriptor"]["digest"].string()) ? "current" : "newer available"};
} catch (const Refusal& refusal) {
  return {name, "unknown", abridge(refusal.what(), 200)};
}

ImageStatuses check_image_updates(const Work& work, const Named& in) {
  std::map<std::string, Strings> users;
  if (!in.name.empty()) users[checked_image(in.name)];
  const JsonDocument containers = in.name.empty() ? work.engine.containers() : JsonDocument();
  for (const Json listed : containers.root().items()) {
    // The list shows an id in place of a tag that has moved on.
    const JsonDocument container = work.engine.get(container_path(listed, "/json"));
    users[std::string(container["Config"]["Image"].string())].push_back(container_name(listed));
  }
  ImageStatuses found;
  for (const auto& [image, names] : users) {
    work.report("Checking " + image);
    const bool is_gone = in.name.empty() && !work.engine.find(cat("/images/", image, "/json")).root();
    found.images.push_back(is_gone ? ImageStatus{image, "unknown"} : check_one(work, image));
    found.images.back().used_by = if_any(abridge(join(names, ", "), 200));
  }
  return found;
}

}  // namespace

void declare_image_tools(Plugin& plugin, const Context& context) {
  constexpr std::string_view kImage = "A name with its tag, such as nginx:1.27, or an id";
  list_tool(plugin, "list_images", "Lists container images, with their size and age.")
      .run(on_engine(context, list_images));

  inspect_tool(plugin, context, "inspect_image",
               "Shows an image's tags, command, ports and volumes, and which containers use it.",
               name_arg("image", kImage))
      .run(on_engine(context, inspect_image));

  plugin
      .tool("pull_image", "Downloads a container image from its registry, with the owner's log-in if there is one.",
            name_arg("image", "Such as nginx:1.27"), wait_arg(), machine_arg())
      .mutates()
      .preview(on_engine(context, as_given<Named>))
      .run(at_length(context, "pull image", pull_image));

  plugin
      .tool(
          "build_image", "Builds a container image from a folder with a Dockerfile, with the engine's classic builder.",
          arg(&Build::context, "context", "A folder on toolhost's machine, within the roots"),
          name_arg<Build>("tag", "The image's name, such as myapp:1"),
          arg(&Build::dockerfile, "dockerfile", "Its path within the folder").optional(),
          arg(&Build::build_args, "build_args", "Values for its ARG lines").optional(),
          arg(&Build::target, "target", "The stage to stop at").optional(),
          arg(&Build::no_cache, "no_cache", "Runs every step anew").optional(), wait_arg<Build>(), machine_arg<Build>())
      .mutates()
      .preview(on_engine(context, preview_build))
      .run(at_length(context, "build image", build_image));

  plugin
      .tool("tag_image", "Gives a container image one more name.", name_arg<Tagging>("image", kImage),
            arg(&Tagging::tag, "tag", "The new name, such as myapp:stable"), machine_arg<Tagging>())
      .mutates()
      .preview(on_engine(context, as_given<Tagging>))
      .run(on_engine(context, tag_image));

  plugin
      .tool("remove_image", "Removes a container image's name, and with its last name its data.",
            name_arg<RemoveImageInput>("image", kImage),
            arg(&RemoveImageInput::force, "force", "Even if a stopped container uses it").optional(),
            machine_arg<RemoveImageInput>())
      .destructive()
      .preview(on_engine(context, preview_remove_image))
      .run(on_engine(context, remove_image));

  plugin
      .tool("prune_images", "Frees disk space by removing the untagged images that no container uses.",
            arg(&Pruning::unused, "unused", "Tagged ones too").optional(), wait_arg<Pruning>(), machine_arg<Pruning>())
      .destructive()
      .preview(on_engine(context, preview_pruning))
      .run(at_length(context, "prune images", prune_images));

  plugin
      .tool("check_image_updates",
            "Asks the registries whether a tag now names a newer image than the one here. It downloads none.",
            arg(&Named::name, "image", "By default every image that a container uses").optional(), wait_arg(),
            machine_arg())
      .read_only()
      .run(at_length(context, "check images", check_image_updates));
}

}  // namespace toolhost::containers
