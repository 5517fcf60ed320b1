#include <toolhost/strings.hpp>

namespace toolhost {

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string replaced;
  for (size_t at = text.find(from); at != std::string_view::npos; at = text.find(from)) {
    replaced.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return replaced.append(text);
}

std::pair<std::string_view, std::string_view> cut(std::string_view text, char separator) {
  const size_t at = text.find(separator);
  return {text.substr(0, at), at == std::string_view::npos ? std::string_view() : text.substr(at + 1)};
}

std::vector<std::string_view> pieces(std::string_view text, char separator) {
  std::vector<std::string_view> found;
  while (!text.empty()) {
    const auto [first, rest] = cut(text, separator);
    found.push_back(first);
    text = rest;
  }
  return found;
}

std::vector<std::string> split(std::string_view text, std::string_view separators) {
  std::vector<std::string> found;
  for (size_t start = 0; (start = text.find_first_not_of(separators, start)) != std::string_view::npos;) {
    const size_t end = text.find_first_of(separators, start);
    found.emplace_back(text.substr(start, end - start));
    start = end;
  }
  return found;
}

}  // namespace toolhost
