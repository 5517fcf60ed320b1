#include "core/calls/relevance.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <toolhost/strings.hpp>

namespace toolhost {
namespace {

constexpr std::string_view kFillers =
    " a an and are can do does how i in is it me my of on or the this to what why with ";
constexpr double kNameWeight = 1;
constexpr double kExactName = 1e6;

/// In lower case, with a space before and after each word.
std::string spaced(std::string_view text) {
  std::string words = cat(' ', lower_case(text), ' ');
  std::ranges::replace_if(words, [](unsigned char letter) { return letter < 0x80 && std::isalnum(letter) == 0; }, ' ');
  return words;
}

/// Each is a space and the start of a word, so that "crashing" finds "crashed", and "is" does not find "list".
std::vector<std::string> stems_of(std::string_view query) {
  constexpr size_t kShortestStem = 3;
  std::vector<std::string> stems;
  for (std::string& word : split(spaced(query), " ")) {
    if (contains(kFillers, cat(' ', word, ' '))) continue;
    for (const std::string_view ending : {"ing", "ed", "es", "s"}) {
      if (!word.ends_with(ending) || word.size() < ending.size() + kShortestStem) continue;
      word.resize(word.size() - ending.size());
      break;
    }
    stems.push_back(' ' + word);
  }
  return stems;
}

struct Candidate {
  const Offer* tool;
  std::string name, text;
  double score = 0;
};

}  // namespace

std::vector<const Offer*> by_relevance(const std::vector<const Entry*>& tools, std::string_view query) {
  const std::vector<std::string> stems = stems_of(query);
  const std::string as_name = lower_case(trim(query));
  std::vector<Candidate> candidates;
  for (const Entry* entry : tools) {
    const Offer& tool = *entry->offer;
    const std::string text = cat(tool.name, ' ', tool.plugin, ' ', tool.declared.title, ' ', tool.declared.description);
    candidates.push_back({&tool, spaced(tool.name), spaced(text), tool.name == as_name ? kExactName : 0});
  }
  for (const std::string& stem : stems) {
    const auto holds = [&](const std::string& text) { return contains(text, stem); };
    // The fewer tools have a word, the more it tells.
    const auto holders = static_cast<double>(std::ranges::count_if(candidates, holds, &Candidate::text));
    const double weight = std::log(1 + static_cast<double>(candidates.size()) / std::max(holders, 1.0));
    for (Candidate& candidate : candidates) {
      if (holds(candidate.text)) candidate.score += weight + (holds(candidate.name) ? kNameWeight : 0);
    }
  }
  std::ranges::stable_sort(candidates, std::greater(), &Candidate::score);
  std::vector<const Offer*> ranked;
  for (const Candidate& candidate : candidates) {
    if (candidate.score > 0 || stems.empty()) ranked.push_back(candidate.tool);
  }
  return ranked;
}

}  // namespace toolhost
