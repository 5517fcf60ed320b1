#include "core/calls/argument_excerpt.hpp"

#include <algorithm>
#include <toolhost/text.hpp>

namespace toolhost {
namespace {

class ExcerptBuilder {
 public:
  JsonText copy_value(Json value) {
    if (value.is_object()) return copy_object(value);
    if (value.is_array()) return copy_array(value);
    const std::string text = abridge(value.text(), kMaxStringBytes);
    consume_budget(text.size());
    return value.is_string() || value.text().size() > kMaxStringBytes ? JsonText(text) : JsonText(value);
  }

 private:
  static constexpr size_t kMaxEntryCount = 100;
  /// Far more than an audit row keeps, so that a secret which the truncation splits is not in the row.
  static constexpr size_t kMaxStringBytes = size_t{64} << 10U;
  static constexpr size_t kBytesPerEntry = 64;

  JsonText copy_array(Json array) {
    JsonText copy = json_array();
    size_t index = 0;
    for (const Json item : array.items()) {
      if (!admit_entry(index)) return copy.push(cat("... (", array.size() - index, " more items)"));
      copy.push(copy_value(item));
      ++index;
    }
    return copy;
  }

  JsonText copy_object(Json object) {
    JsonText copy = json_object();
    size_t index = 0;
    for (const auto [key, member] : object.members()) {
      if (key.size() > kMaxStringBytes || !admit_entry(index)) {
        const JsonDocument copied = copy.parse();
        std::string marker = cat("... (", object.size() - index, " more keys)");
        while (copied[marker]) marker += '.';  // Keys must be unique.
        return copy.add(marker, true);
      }
      consume_budget(key.size());
      copy.add(key, copy_value(member));
      ++index;
    }
    return copy;
  }

  bool admit_entry(size_t index) {
    consume_budget(kBytesPerEntry);
    return index < kMaxEntryCount && remaining_bytes_ > 0;
  }

  void consume_budget(size_t bytes) { remaining_bytes_ -= std::min(remaining_bytes_, bytes); }

  size_t remaining_bytes_ = 4 * kMaxStringBytes;
};

}  // namespace

JsonDocument make_argument_excerpt(Json arguments) { return ExcerptBuilder().copy_value(arguments).parse(); }

}  // namespace toolhost
