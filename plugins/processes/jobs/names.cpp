#include "jobs/names.hpp"

#include <re2/re2.h>

#include <toolhost/credentials.hpp>
#include <toolhost/letter_case.hpp>
#include <toolhost/text.hpp>
#include <vector>

namespace toolhost::processes {

std::string id_for(std::string_view command) {
  static const RE2 first_two_words(R"(^\s*(\S*)\s*(\S*))");
  static const RE2 unwanted(R"([^\pL\pN_]+)");
  std::vector<std::string> words(2);
  // An id appears in the audit log, where a password inside it would not be recognised.
  RE2::PartialMatch(mask_credentials(command), first_two_words, words.data(), &words[1]);
  std::erase_if(words, [](const std::string& word) { return word.empty() || word.starts_with('-'); });
  std::string id = join(words, "_");
  RE2::GlobalReplace(&id, unwanted, "");
  constexpr size_t kRoomForSuffix = 8;
  return id.empty() ? "proc" : std::string(utf8_prefix(fold_case(id), kMaxIdBytes - kRoomForSuffix));
}

bool is_valid_id(std::string_view id) {
  static const RE2 valid(R"([\pL\pN_][\pL\pN_.-]*)");
  return id.size() <= kMaxIdBytes && RE2::FullMatch({id.data(), id.size()}, valid);
}

}  // namespace toolhost::processes
