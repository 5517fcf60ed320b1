#include "core/calls/registry.hpp"

#include <algorithm>
#include <tuple>

#include "core/calls/policy.hpp"

namespace toolhost {
namespace {

constexpr int kProminentRank = 50;

/// Whoever adds a plugin by its path wants to see its tools, so these go before the shipped ones of minor rank.
auto standing(const Entry& entry, const Config& config) {
  const int rank = entry.declared().rank;
  const bool added = std::ranges::any_of(config.plugins, [&](const PluginConfig& plugin) {
    return plugin.name == entry.offer->plugin && !plugin.path.empty();
  });
  return std::tuple(entry.pinned, added ? std::max(rank, kProminentRank - 1) : rank, added, rank);
}

}  // namespace

Registry::Registry(std::vector<Entry> offered, const Config& config) {
  for (Entry& entry : offered) add(std::move(entry), config);
  for (Shelf& shelf : shelves_) {
    std::ranges::stable_sort(shelf.entries, std::greater(),
                             [&](const Entry& entry) { return standing(entry, config); });
    for (size_t i = 0; i < shelf.entries.size(); ++i) shelf.positions[shelf.entries[i].offer->name] = i;
  }
  check_names(config);
}

void Registry::add(Entry entry, const Config& config) {
  const Offer& offer = *entry.offer;
  const Kind kind = offer.declared.kind;
  const bool serves_while_off =
      kind == Kind::service || kind == Kind::watch || kind == Kind::command || kind == Kind::check;
  if (!entry.enabled && !serves_while_off && !offer.declared.own_work) return;
  if (const Entry* holder = find(kind, offer.name)) {
    const std::string& first = holder->offer->plugin;
    const bool can_prefix = kind == Kind::tool || kind == Kind::prompt;
    warnings_.push_back(cat(
        "Both ", first.empty() ? "toolhost itself" : cat("plugin ", first), " and plugin ", offer.plugin, " offer the ",
        name_of(kind), " \"", offer.name, "\"; the first keeps it.",
        can_prefix ? cat(" To have both, set prefix = \"", offer.plugin, "_\" in [plugins.", offer.plugin, "].") : ""));
    return;
  }
  if (kind == Kind::tool) {
    // The core's own tools take no rule: the tool that they lead to does.
    if (!offer.plugin.empty()) entry.rule = rule_for(config.policy.tools, offer.name);
    entry.pinned =
        std::ranges::any_of(config.tools.pinned, [&](const auto& name) { return matches(name, offer.name); });
  }
  Shelf& shelf = shelves_.at(static_cast<size_t>(kind));
  shelf.positions[offer.name] = shelf.entries.size();
  shelf.entries.push_back(std::move(entry));
}

void Registry::check_names(const Config& config) {
  std::vector<std::string> tools;
  for (const Entry& entry : all(Kind::tool)) tools.push_back(entry.offer->name);
  for (const std::string& name : config.tools.pinned) {
    if (is_pattern(name) || std::ranges::any_of(tools, [&](const auto& tool) { return matches(name, tool); })) continue;
    warnings_.emplace_back(
        config.file->fault({"tools", "pinned"}, cat("there is no tool \"", name, "\".", did_you_mean(name, tools)))
            .what());
  }
}

const Entry* Registry::find(Kind kind, std::string_view name) const {
  const Shelf& shelf = shelves_.at(static_cast<size_t>(kind));
  const auto found = shelf.positions.find(name);
  return found != shelf.positions.end() ? &shelf.entries[found->second] : nullptr;
}

}  // namespace toolhost
