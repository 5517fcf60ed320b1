// The tools for volumes.
#include <fcntl.h>
#include <re2/re2.h>
#include <unistd.h>

#include "engine/archive.hpp"
#include "engine/volume_holder.hpp"
#include "model/reach.hpp"
#include "tools/tools.hpp"

namespace toolhost::containers {
namespace {

struct CreateVolumeInput : Named {
  std::string driver = "local";
  std::map<std::string, std::string> options;
};

struct Backup : Named {
  std::string file;
};

struct VolumeSummary {
  static constexpr std::string_view kPlural = "volumes";
  std::string name{};
  std::string driver{};
  MaybeText created{};
  MaybeText stack{};
  std::optional<bool> reaches_host{};

  static Fields<VolumeSummary> fields() {
    return {arg(&VolumeSummary::name, "name", "The volume's name"),
            arg(&VolumeSummary::driver, "driver", "Usually local"),
            arg(&VolumeSummary::created, "created", "When it was made"),
            arg(&VolumeSummary::stack, "stack", "The stack that it belongs to"),
            arg(&VolumeSummary::reaches_host, "reaches_host",
                "It has options or another driver, so using it needs an admin")};
  }
};

struct InspectedVolume : VolumeSummary {
  std::string path{};
  Strings used_by{};
  std::optional<JsonText> detail{};

  static Fields<InspectedVolume> fields() {
    return extend<VolumeSummary, InspectedVolume>(
        {arg(&InspectedVolume::path, "path", "Where the engine keeps it"),
         arg(&InspectedVolume::used_by, "used_by", "The containers that mount it"),
         arg(&InspectedVolume::detail, "detail", "The engine's whole record")});
  }
};

struct BackedUp {
  std::string volume{};
  std::string file{};
  int64_t bytes = 0;
  MaybeText warning{};

  static Fields<BackedUp> fields() {
    return {arg(&BackedUp::volume, "volume", "The volume's name"), arg(&BackedUp::file, "file", "The tar file's path"),
            arg(&BackedUp::bytes, "bytes", "Its size"), arg(&BackedUp::warning, "warning", "If the volume was in use")};
  }
};

struct Restored {
  std::string volume{};
  std::string restored_from{};

  static Fields<Restored> fields() {
    return {arg(&Restored::volume, "volume", "The volume's name"),
            arg(&Restored::restored_from, "restored_from", "The tar file's path")};
  }
};

VolumeSummary volume_summary(const std::string& name, Json volume) {
  return {.name = name,
          .driver = text_in(volume["Driver"]),
          .created = if_any(text_in(volume["CreatedAt"])),
          .stack = if_any(text_in(volume["Labels"][kProjectLabel])),
          .reaches_host = if_any(!volume_reach(volume).empty())};
}

Listed<VolumeSummary> list_volumes(const Work& work, const Listing& in) {
  const JsonDocument volumes = work.engine.get("/volumes");
  Page page(in);
  for (const Json volume : volumes["Volumes"].items()) page.add(std::string(volume["Name"].string()), volume);
  return page.rows(volume_summary);
}

InspectedVolume inspect_volume(const Work& work, const Named& in) {
  const JsonDocument volume = work.engine.volume(in.name);
  const std::string name = text_in(volume["Name"]);
  return {volume_summary(name, volume.root()), text_in(volume["Mountpoint"]), containers_using(work, "volume", name),
          detail_of(volume.root(), in)};
}

Preview preview_create_volume(const Work& /*work*/, const CreateVolumeInput& in) {
  const JsonText volume = json_object({{"driver", in.driver}, {"driver_opts", if_set(to_json(in.options))}});
  return guard_host({.command = "create the volume " + checked_name("volume", in.name)},
                    unconfined_settings(json_object({{"volumes", json_object({{in.name, volume}})}}).parse().root()));
}

VolumeSummary create_volume(const Work& work, const CreateVolumeInput& in) {
  const std::string name = checked_name("volume", in.name);
  // The engine would answer with the one that is there, and ignore the options.
  if (work.engine.find("/volumes/" + name)["Name"].string() == name)
    throw Error(cat("The volume ", name, " exists already."));
  const JsonText request = json_object({{"Name", name}, {"Driver", in.driver}, {"DriverOpts", to_json(in.options)}});
  return volume_summary(name, work.engine.post("/volumes/create", {}, request).root());
}

Preview guard_volume(Preview preview, Json volume) {
  const std::string why = volume ? volume_reach(volume) : "";
  return guard_host(std::move(preview), why.empty() ? Strings() : Strings{why});
}

Preview preview_backup(const Work& work, const Backup& in) {
  const JsonDocument volume = work.engine.volume(in.name);
  const Roots roots = work.roots();
  const std::string file = roots.resolve(in.file);
  if (file_exists(file)) throw Error(cat(file, " exists already. Choose another name."));
  if (static const RE2 packed(R"((?i)\.(t?gz|bz2|xz|zst|zip)$)"); RE2::PartialMatch(file, packed)) {
    throw Error("A backup is a plain tar file, without compression. End its name in .tar.");
  }
  const bool is_code = file_exists(file.substr(0, file.rfind('/')))
                           ? roots.place(in.file).holds_code()
                           : is_code_path(file) && !is_within(file, roots.resolve("."));
  return guard_volume(
      guard_code({.command = cat("back up the volume ", volume["Name"].string(), " to ", file)}, is_code),
      volume.root());
}

BackedUp backup_volume(const Work& work, const Backup& in) {
  const std::string name(work.engine.volume(in.name)["Name"].string());
  const Place place = work.roots().place(in.file, {.make_folders = true});
  AtomicFile file(place, false, S_IRUSR | S_IWUSR);
  const Strings writers = containers_using(work, "volume", name, false);
  VolumeHolder(work, name, true).save(file.fd());
  const int64_t size = lseek(file.fd(), 0, SEEK_END);
  file.commit();
  BackedUp done{name, place.path, size};
  if (!writers.empty())
    done.warning = cat(join(writers, ", "), " ran meanwhile. For a database, stop it first to get a sound copy.");
  return done;
}

Preview preview_restore(const Work& work, const Backup& in) {
  const std::string name = checked_name("volume", in.name);
  if (const Strings users = containers_using(work, "volume", name, false); !users.empty()) {
    throw Error(cat("The volume ", name, " is in use by ", join(users, ", "), ". Stop them first."));
  }
  return guard_volume({.command = cat("restore ", work.roots().resolve(in.file), " into the volume ", name),
                       .details = "Files of the same name are overwritten, and the others stay."},
                      work.engine.find("/volumes/" + name).root());
}

Restored restore_volume(const Work& work, const Backup& in) {
  const std::string name = checked_name("volume", in.name);
  const Place place = work.roots().place(in.file);
  const Fd file = place.open(O_RDONLY);
  // The engine unpacks as it reads, so a damaged file would overwrite half of the volume.
  const bool has_folder = holds_only(file.get(), VolumeHolder::kFolder);
  VolumeHolder(work, name, false).restore(file.get(), has_folder);
  return {name, place.path};
}

Preview preview_remove_volume(const Work& work, const Named& in) {
  const JsonDocument volume = work.engine.volume(in.name);
  const std::string_view name = volume["Name"].string();
  if (const Strings users = containers_using(work, "volume", name); !users.empty()) {
    throw Error(cat("The volume ", name, " is used by ", abridge(join(users, ", "), 1000), ". Remove them first."));
  }
  return {.command = cat("delete the volume ", name, " and all data in it"),
          .details = cat("created: ", volume["CreatedAt"].string())};
}

Removed remove_volume(const Work& work, const Named& in) {
  work.engine.send(
      {.method = "DELETE", .path = "/volumes/" + checked_name("volume", in.name), .silence = std::nullopt});
  return {std::string(trim(in.name))};
}

}  // namespace

void declare_volume_tools(Plugin& plugin, const Context& context) {
  constexpr std::string_view kVolume = "The volume's name";
  list_tool(plugin, "list_volumes", "Lists container volumes.").run(on_engine(context, list_volumes));

  inspect_tool(plugin, context, "inspect_volume", "Shows a container volume, and which containers use it.",
               name_arg("volume", kVolume))
      .run(on_engine(context, inspect_volume));

  plugin
      .tool("create_volume",
            "Creates a container volume. Options or another driver can mount the host's disks, and need an admin.",
            name_arg<CreateVolumeInput>("name", kVolume),
            arg(&CreateVolumeInput::driver, "driver", "The volume driver").not_empty().optional(),
            arg(&CreateVolumeInput::options, "options", "The driver's options").secret().optional(),
            machine_arg<CreateVolumeInput>())
      .mutates()
      .preview(on_engine(context, preview_create_volume))
      .run(on_engine(context, create_volume));

  plugin
      .tool("backup_volume",
            "Saves a container volume's files, with their owners and modes, as a tar file on toolhost's machine.",
            name_arg<Backup>("volume", kVolume),
            arg(&Backup::file, "file", "A new file within the roots or the apps' data folder"), wait_arg<Backup>(),
            machine_arg<Backup>())
      .mutates()
      .preview(on_engine(context, preview_backup))
      .run(at_length(context, "backup volume", backup_volume));

  plugin
      .tool("restore_volume",
            "Unpacks a tar file into a container volume, which is made if it is new. No running container may use it.",
            name_arg<Backup>("volume", kVolume),
            arg(&Backup::file, "file", "A .tar or .tar.gz within the roots or the apps' data folder"),
            wait_arg<Backup>(), machine_arg<Backup>())
      .destructive()
      .preview(on_engine(context, preview_restore))
      .run(at_length(context, "restore volume", restore_volume));

  plugin
      .tool("remove_volume", "Deletes a container volume and all data in it.", name_arg("volume", kVolume), wait_arg(),
            machine_arg())
      .destructive()
      .preview(on_engine(context, preview_remove_volume))
      .run(at_length(context, "remove volume", remove_volume));
}

}  // namespace toolhost::containers
