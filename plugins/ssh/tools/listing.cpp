#include <algorithm>

#include "tools/tools.hpp"

namespace toolhost::ssh {
namespace {

/// Within the 30,000 characters of a result.
constexpr size_t kRoom = 28000;

struct Paging {
  std::string group;
  size_t limit = 100;
  std::string cursor;
};

struct Listing {
  std::vector<Shown> machines;
  std::optional<std::string> next_cursor;

  static Fields<Listing> fields() {
    return {arg(&Listing::machines, "machines", "In order of name"),
            arg(&Listing::next_cursor, "next_cursor", "Give this as cursor for the next page")};
  }
};

Listing list(Context& context, const Paging& in) {
  const std::shared_ptr<const Roster> roster = context.book.roster();
  const std::string group = lower_case(trim(in.group));
  const auto key_of = [](const Record& record) { return lower_case(record.name); };
  Listing listing;
  size_t size = 0;
  for (auto at = std::ranges::lower_bound(roster->all(), in.cursor, {}, key_of); at != roster->all().end(); ++at) {
    if (!group.empty() && std::ranges::count(at->groups(), group, lower_case) == 0) continue;
    Shown shown = show(context, *roster, *at);
    size += to_json(shown).str().size();
    if (listing.machines.size() == in.limit || (size > kRoom && !listing.machines.empty())) {
      listing.next_cursor = key_of(*at);
      break;
    }
    listing.machines.push_back(std::move(shown));
  }
  return listing;
}

}  // namespace

Fields<Shown> Shown::fields() {
  return {arg(&Shown::id, "id", "It never changes"),
          arg(&Shown::name, "name", "Give this, or the id, as machine"),
          arg(&Shown::host, "host", "A host name, an IP address, or an alias from the ssh config"),
          arg(&Shown::user, "user", "The account to log in as"),
          arg(&Shown::port, "port", "The port of its sshd"),
          arg(&Shown::icon_name, "icon_name", "Its icon"),
          arg(&Shown::group, "group", "Its groups, separated by commas"),
          arg(&Shown::os, "os", "linux, macos, windows, or empty"),
          arg(&Shown::jump, "jump", "The machine through which it is reached"),
          arg(&Shown::roots, "roots", "The folders on it that tools may read or write")};
}

Shown show(Context& context, const Roster& roster, const Record& record) {
  Shown shown{record.id,        record.name,  record.host, record.user, record.port.value_or(22),
              record.icon_name, record.group, record.os};
  try {
    if (record.user.empty() || !record.port) {
      const Hop hop = context.config.login_of(record);
      shown.user = hop.user;
      shown.port = hop.port;
    }
  } catch (const Error&) {
    // A broken ssh config is reported by whatever connects. It should not hide the machines.
  }
  if (const Record* jump = record.jump.empty() ? nullptr : roster.find(record.jump)) shown.jump = jump->name;
  if (!record.roots.empty()) shown.roots = record.roots;
  return shown;
}

void declare_listing(Plugin& plugin, Context& context) {
  plugin
      .tool("list_machines",
            "Lists the SSH machines. Other tools take a machine's name or id as machine, and run_command also a group.",
            arg(&Paging::group, "group", "Only the machines of this group").optional(),
            arg(&Paging::limit, "limit", "The most machines to return").range(1, 1000).optional(),
            arg(&Paging::cursor, "cursor", "The next_cursor of the page before").optional())
      .title("List machines")
      .read_only()
      .rank(kCommandeckRank)
      .run([&context](const Paging& in) { return list(context, in); });
}

}  // namespace toolhost::ssh
