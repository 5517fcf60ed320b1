#pragma once

#include <random>
#include <string>
#include <toolhost/json.hpp>
#include <vector>

namespace toolhost {

/// Seeded values for property tests, drawn from small pools so that schemas and values often meet.
class RandomJson {
 public:
  explicit RandomJson(unsigned seed) : random_(seed) {}

  size_t below(size_t limit) { return random_() % limit; }
  std::string one_of(const std::vector<std::string>& options) { return options[below(options.size())]; }

  std::string text() {
    std::string made;
    for (size_t count = below(4); count > 0; --count) {
      made +=
          one_of({"a", "B", " ", "\"", "\\", "\n", "\x1F", std::string(1, '\0'), "é", "😀", "\\u", "0123456789abcdef"});
    }
    return made;
  }

  JsonText value(int depth) {
    const size_t kind = below(depth > 0 ? 6 : 3);
    if (kind == 0) return text();
    if (kind < 3) return JsonText::raw(one_of({"null", "true", "false", "0", "1", "-3", "2.5", "2.0", "1e1", "\"2\""}));
    JsonText made = kind == 3 ? json_array() : json_object();
    for (const char* key : {"c", "a", "b"}) {
      if (below(2) == 0) continue;
      kind == 3 ? made.push(value(depth - 1)) : made.add(key, value(depth - 1));
    }
    return made;
  }

 private:
  std::mt19937 random_;
};

}  // namespace toolhost
