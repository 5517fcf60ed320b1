#include "tools/tools.hpp"

#include <algorithm>

namespace toolhost::containers {
namespace {

Preview guard_reveal(const Work& /*work*/, const Named& in) { return {.role = in.reveal ? Role::admin : Role::viewer}; }

}  // namespace

ToolBuilder<Listing> list_tool(Plugin& plugin, std::string_view name, std::string_view description) {
  return plugin.tool(name, description, filter_arg(), limit_arg(), cursor_arg(), machine_arg<Listing>()).read_only();
}

ToolBuilder<LogReading> log_tool(Plugin& plugin, std::string_view name, std::string_view description,
                                 Arg<LogReading> source) {
  using In = LogReading;
  return plugin
      .tool(name,
            cat(description, " Gives the last lines or, with the cursor of an earlier reply, the lines after it."),
            std::move(source), arg_of<In>(&In::tail, "tail", "The most lines").range(1, 10000).optional(),
            arg_of<In>(&In::since, "since", "An age such as 10m, 2h or 1d, or an RFC 3339 time").optional(),
            arg_of<In>(&In::pattern, "pattern", "Only lines that match this regular expression; (?i) ignores case")
                .optional(),
            arg_of<In>(&In::cursor, "cursor", R"(From an earlier reply, or "start" for the beginning)").optional(),
            arg_of<In>(&In::timestamps, "timestamps", "Starts each line with its time").optional(), machine_arg<In>())
      .read_only();
}

ToolBuilder<Named> inspect_tool(Plugin& plugin, const Context& context, std::string_view name,
                                std::string_view description, Arg<Named> subject) {
  return plugin
      .tool(name, description, std::move(subject),
            arg(&Named::detail, "detail", "Adds the whole record to the summary").optional(),
            arg(&Named::reveal, "reveal", "Shows the values that are masked by default; for admins").optional(),
            machine_arg())
      .read_only()
      .preview(on_engine(context, guard_reveal));
}

void Page::add(const std::string& name, Json item) {
  if (filter_.empty() || contains(lower_case(name), filter_)) items_.emplace(name, item);
}

std::vector<std::pair<std::string, Json>> Page::entries() const {
  std::vector<std::pair<std::string, Json>> found;
  for (auto at = items_.upper_bound(listing_.cursor); at != items_.end() && found.size() < listing_.limit; ++at) {
    found.emplace_back(*at);
  }
  return found;
}

Strings containers_using(const Work& work, std::string_view kind, std::string_view name, bool stopped_too) {
  const JsonDocument found =
      work.engine.get("/containers/json", {{"all", stopped_too ? "1" : ""}, filter_by(kind, name)});
  Strings names;
  for (const Json container : found.root().items()) names.push_back(container_name(container));
  std::ranges::sort(names);
  return names;
}

Strings environment_list(const std::map<std::string, std::string>& variables) {
  Strings entries;
  for (const auto& [name, value] : variables) {
    if (name.empty() || contains(name, "=")) {
      throw Error(cat("env: \"", abridge(name, 60), R"(" is not a variable's name. Write it as {"NAME": "value"}.)"));
    }
    entries.push_back(cat(name, '=', value));
  }
  return entries;
}

}  // namespace toolhost::containers
