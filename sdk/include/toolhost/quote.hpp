// Text as one word of a command, whatever it holds. No shell can pass on a NUL: refuse that first.
#pragma once

#include <string>
#include <string_view>

namespace toolhost {

/// For sh, bash, dash, ksh and zsh.
inline std::string quote_posix(std::string_view text) {
  std::string quoted = "'";
  for (const char byte : text) {
    if (byte == '\'') quoted += R"('\')";
    quoted += byte;
  }
  return quoted + '\'';
}

/// For PowerShell, which also ends a string at the typographic quotes U+2018 to U+201B.
inline std::string quote_powershell(std::string_view text) {
  std::string quoted = "'";
  for (size_t at = 0; at < text.size(); ++at) {
    const std::string_view next = text.substr(at, 3);
    if (text[at] == '\'') quoted += '\'';
    if (next == "\u2018" || next == "\u2019" || next == "\u201A" || next == "\u201B") quoted += next;
    quoted += text[at];
  }
  return quoted + '\'';
}

/// For the command line of a Windows program that is started directly, not through cmd.
inline std::string quote_windows_argument(std::string_view text) {
  if (!text.empty() && text.find_first_of(" \t\n\v\"") == std::string_view::npos) return std::string(text);
  std::string quoted = "\"";
  size_t backslashes = 0;  // They are special only before a quote.
  for (const char byte : text) {
    if (byte == '"') quoted.append(backslashes + 1, '\\');
    backslashes = byte == '\\' ? backslashes + 1 : 0;
    quoted += byte;
  }
  return quoted.append(backslashes, '\\') + '"';
}

}  // namespace toolhost
