// Recognises credentials by their syntax. For values that are known, see Secrets::mask.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace toolhost {

/// The substrings of `text` that are credentials, in order and without overlap: values of variables, options, headers
/// and keys with a secret name, passwords in URLs, in SQL and in common programs' options, text piped to a password
/// reader, well-known token formats and PEM private keys. Shell operators and command substitutions are not part of a
/// value. Takes linear time.
std::vector<std::string_view> find_credentials(std::string_view text);

/// `text` with "[masked]" in place of each of them. Not for text that a person approves: a value can be executed.
std::string mask_credentials(std::string_view text);

}  // namespace toolhost
