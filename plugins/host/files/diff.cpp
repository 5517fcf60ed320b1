#include "files/diff.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <toolhost/text.hpp>
#include <unordered_map>
#include <vector>

namespace toolhost::host {
namespace {

constexpr size_t kContextLines = 3;

/// One of the two texts, and which of its lines the other lacks.
struct DiffSide {
  explicit DiffSide(const DiffInput& source) : input(source) {
    for (size_t offset = 0; offset < input.text.size();) {
      offset = std::min(input.text.find('\n', offset), input.text.size() - 1) + 1;
      line_offsets.push_back(static_cast<uint32_t>(offset));
    }
    is_changed.resize(line_offsets.size() - 1);
  }

  size_t get_line_count() const { return is_changed.size(); }
  std::string_view get_line(size_t index) const {
    return input.text.substr(line_offsets[index], line_offsets[index + 1] - line_offsets[index]);
  }
  size_t skip_changed_lines(size_t index) const {
    while (index < get_line_count() && is_changed[index]) ++index;
    return index;
  }

  void print_line(char marker, size_t index, std::string& output) const {
    const std::string_view line = get_line(index);
    const bool has_line_end = line.ends_with('\n');
    size_t offset = line_offsets[index];
    const size_t end = offset + line.size() - (has_line_end ? 1 : 0) - (line.ends_with("\r\n") ? 1 : 0);
    output += marker;
    for (auto secret = std::ranges::upper_bound(input.secrets, offset, {}, &ByteRange::end);
         secret != input.secrets.end() && secret->begin < end; ++secret) {
      output.append(input.text.substr(offset, std::max(offset, secret->begin) - offset)).append(kSecretMask);
      offset = std::min(secret->end, end);
    }
    output.append(input.text.substr(offset, end - offset));
    output += has_line_end ? "\n" : "\n\\ No newline at end of file\n";
  }

  DiffInput input;
  std::vector<uint32_t> line_offsets{0};
  std::vector<bool> is_changed;
};

/// A line that both texts have. Equal lines have equal ids.
struct SharedLine {
  uint32_t id, index;
};
using SharedLines = std::span<const SharedLine>;

/// Myers' algorithm, stopped after `max_cost` edits at the path that has come furthest.
class BoundedEditSearch {
 public:
  BoundedEditSearch(SharedLines before, SharedLines after, int64_t max_cost) : before_(before), after_(after) {
    int64_t best_progress = -1;
    for (int64_t cost = 0; cost <= max_cost && best_progress < std::ssize(before) + std::ssize(after); ++cost) {
      for (int64_t deletions = 0; deletions <= cost; ++deletions) {
        const int64_t diagonal = (2 * deletions) - cost;
        int64_t x = cost == 0 ? 0 : std::max(get_x_by_deletion(cost, deletions), get_x_by_insertion(cost, deletions));
        while (x >= 0 && x < std::ssize(before) && x - diagonal < std::ssize(after) &&
               before[x].id == after[x - diagonal].id) {
          ++x;
        }
        furthest_x_.push_back(static_cast<int32_t>(x));
        if (x < 0 || (2 * x) - diagonal <= best_progress) continue;
        best_progress = (2 * x) - diagonal;
        best_cost_ = cost;
        best_deletions_ = deletions;
      }
    }
  }

  /// Marks the edits on that path, and returns how many lines of each text it covers.
  std::pair<size_t, size_t> mark_edits(DiffSide& before, DiffSide& after) const {
    for (int64_t cost = best_cost_, deletions = best_deletions_; cost > 0; --cost) {
      const int64_t by_deletion = get_x_by_deletion(cost, deletions);
      const int64_t by_insertion = get_x_by_insertion(cost, deletions);
      if (by_deletion > by_insertion) {
        before.is_changed[before_[by_deletion - 1].index] = true;
        --deletions;
      } else {
        after.is_changed[after_[by_insertion - ((2 * deletions) - cost) - 1].index] = true;
      }
    }
    const int64_t x = get_furthest_x(best_cost_, best_deletions_);
    return {static_cast<size_t>(x), static_cast<size_t>(x - ((2 * best_deletions_) - best_cost_))};
  }

 private:
  /// These give an index into `before_` for a path of `cost` edits, or -1 if there is no such path.
  int64_t get_furthest_x(int64_t cost, int64_t deletions) const {
    return deletions < 0 || deletions > cost ? -1 : furthest_x_[(cost * (cost + 1) / 2) + deletions];
  }
  int64_t get_x_by_deletion(int64_t cost, int64_t deletions) const {
    const int64_t x = get_furthest_x(cost - 1, deletions - 1);
    return x >= 0 && x < std::ssize(before_) ? x + 1 : -1;
  }
  int64_t get_x_by_insertion(int64_t cost, int64_t deletions) const {
    const int64_t x = get_furthest_x(cost - 1, deletions);
    return x - ((2 * deletions) - cost) <= std::ssize(after_) ? x : -1;
  }

  SharedLines before_, after_;
  std::vector<int32_t> furthest_x_;
  int64_t best_cost_ = 0, best_deletions_ = 0;
};

/// Marks the lines that only one text has, and returns the others, without the common prefix and suffix.
std::array<std::vector<SharedLine>, 2> find_shared_lines(DiffSide& before, DiffSide& after) {
  const size_t shorter = std::min(before.get_line_count(), after.get_line_count());
  size_t prefix = 0;
  size_t suffix = 0;
  while (prefix < shorter && before.get_line(prefix) == after.get_line(prefix)) ++prefix;
  while (prefix + suffix < shorter &&
         before.get_line(before.get_line_count() - suffix - 1) == after.get_line(after.get_line_count() - suffix - 1)) {
    ++suffix;
  }

  std::unordered_map<std::string_view, uint32_t> ids;
  std::array<std::vector<SharedLine>, 2> lines;
  for (size_t index = prefix; index + suffix < before.get_line_count(); ++index) {
    const auto id = ids.try_emplace(before.get_line(index), static_cast<uint32_t>(ids.size())).first->second;
    lines[0].push_back({id, static_cast<uint32_t>(index)});
  }
  std::vector<bool> is_shared(ids.size());
  for (size_t index = prefix; index + suffix < after.get_line_count(); ++index) {
    const auto entry = ids.find(after.get_line(index));
    after.is_changed[index] = entry == ids.end();
    if (entry == ids.end()) continue;
    is_shared[entry->second] = true;
    lines[1].push_back({entry->second, static_cast<uint32_t>(index)});
  }
  for (const SharedLine line : lines[0]) before.is_changed[line.index] = !is_shared[line.id];
  std::erase_if(lines[0], [&](SharedLine line) { return !is_shared[line.id]; });
  return lines;
}

void mark_changed_lines(DiffSide& before, DiffSide& after) {
  const auto shared = find_shared_lines(before, after);
  SharedLines old_lines = shared[0];
  SharedLines new_lines = shared[1];
  // A search costs about max_cost steps for each line that it covers.
  constexpr int64_t kStepBudget = 1 << 25;
  const int64_t max_cost =
      std::clamp<int64_t>(kStepBudget / (std::ssize(old_lines) + std::ssize(new_lines) + 1), 32, 2048);
  while (!old_lines.empty() && !new_lines.empty()) {
    const auto [old_count, new_count] = BoundedEditSearch(old_lines, new_lines, max_cost).mark_edits(before, after);
    old_lines = old_lines.subspan(old_count);
    new_lines = new_lines.subspan(new_count);
  }
  for (const SharedLine line : old_lines) before.is_changed[line.index] = true;
  for (const SharedLine line : new_lines) after.is_changed[line.index] = true;
}

std::string format_line_range(size_t begin, size_t end) {
  return end - begin == 1 ? cat(end) : cat(begin == end ? begin : begin + 1, ',', end - begin);
}

}  // namespace

std::string make_unified_diff(const DiffInput& before, const DiffInput& after) {
  if (before.text == after.text) return "";
  DiffSide old_side(before);
  DiffSide new_side(after);
  mark_changed_lines(old_side, new_side);

  size_t old_index = 0;
  size_t new_index = 0;
  const auto count_unchanged_lines = [&] {
    size_t count = 0;
    while (old_index + count < old_side.get_line_count() && !old_side.is_changed[old_index + count] &&
           !new_side.is_changed[new_index + count]) {
      ++count;
    }
    return count;
  };
  const auto is_end_after = [&](size_t count) {
    return old_index + count == old_side.get_line_count() && new_index + count == new_side.get_line_count();
  };
  std::string output = "--- before\n+++ after\n";
  for (size_t unchanged = count_unchanged_lines(); !is_end_after(unchanged); unchanged = count_unchanged_lines()) {
    const size_t skipped = unchanged - std::min(unchanged, kContextLines);
    const size_t old_begin = old_index += skipped;
    const size_t new_begin = new_index += skipped;
    std::string hunk;
    const auto print_context = [&](size_t count) {
      for (; count > 0; --count, ++new_index) old_side.print_line(' ', old_index++, hunk);
    };
    for (unchanged -= skipped; unchanged <= 2 * kContextLines && !is_end_after(unchanged);
         unchanged = count_unchanged_lines()) {
      print_context(unchanged);
      for (const size_t end = old_side.skip_changed_lines(old_index); old_index < end; ++old_index)
        old_side.print_line('-', old_index, hunk);
      for (const size_t end = new_side.skip_changed_lines(new_index); new_index < end; ++new_index)
        new_side.print_line('+', new_index, hunk);
    }
    print_context(std::min(unchanged, kContextLines));
    output += cat("@@ -", format_line_range(old_begin, old_index), " +", format_line_range(new_begin, new_index),
                  " @@\n", hunk);
  }
  return output;
}

}  // namespace toolhost::host
