#include <algorithm>
#include <array>
#include <toolhost/credentials.hpp>
#include <toolhost/secrets.hpp>
#include <toolhost/strings.hpp>
#include <toolhost/text.hpp>
#include <utility>

namespace toolhost {
namespace {

constexpr std::string_view kCredentialMask = "[masked]";
constexpr std::string_view kShellOperators = ";&|<>()\n";
/// Bounds on look-ahead and look-behind, which keep the scan linear.
constexpr size_t kMaxCredentialNameBytes = 80;
constexpr size_t kMaxContextBytes = 512;
constexpr size_t kMinTokenBodyBytes = 16;

/// An option whose name does not show that its value is a password.
struct PasswordOption {
  enum class Form : uint8_t { attached, attached_or_separate, after_user };

  std::string_view programs;  // Each between spaces.
  std::string_view option;
  Form form = Form::attached_or_separate;
};

constexpr std::array kPasswordOptions{
    PasswordOption{
        " mysql mysqldump mysqladmin mysqlimport mysqlcheck mariadb mariadb-dump mariadb-admin 7z 7za unrar ", "-p",
        PasswordOption::Form::attached},
    PasswordOption{" sshpass login mongo mongosh mongodump mongorestore useradd usermod ", "-p"},
    PasswordOption{" mosquitto_pub mosquitto_sub ipmitool zip unzip sqlcmd ssh-keygen ", "-P"},
    PasswordOption{" ssh-keygen ", "-N"},
    PasswordOption{" redis-cli valkey-cli ", "-a"},
    PasswordOption{" ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami ", "-w"},
    PasswordOption{" openssl ", "-k"},
    PasswordOption{" curl ", "--user", PasswordOption::Form::after_user},
    PasswordOption{" curl ", "--proxy-user", PasswordOption::Form::after_user},
    PasswordOption{" curl ", "-u", PasswordOption::Form::after_user},
    PasswordOption{" curl smbclient rpcclient ", "-U", PasswordOption::Form::after_user}};

constexpr auto kTokenPrefixes = std::to_array<std::string_view>(
    {"ghp_", "gho_", "ghs_", "ghu_", "github_pat_", "glpat-", "sk-", "sk_live_", "xoxb-", "xoxp-", "tskey-", "eyJ"});

bool is_ascii_alphanumeric(char byte) {
  return (byte >= '0' && byte <= '9') || (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z');
}
bool is_identifier_byte(char byte) { return is_ascii_alphanumeric(byte) || byte == '_' || byte == '-' || byte == '.'; }
bool is_quote_byte(char byte) { return byte == '\'' || byte == '"'; }
bool is_blank_byte(char byte) { return byte == ' ' || byte == '\t' || byte == '\r'; }

bool is_listed(std::string_view word, std::initializer_list<std::string_view> list) {
  return std::ranges::find(list, word) != list.end();
}

bool is_credential_name(std::string_view name) {
  if (name == "pwd" || name == "Pwd") return true;  // In connection strings. PWD is a directory.
  const std::string lowered = replace_all(lower_case(name), "-", "_");
  const auto has_suffix = [&](const char* suffix) { return lowered.ends_with(suffix); };
  constexpr std::array kReferenceSuffixes{"file", "_path", "_dir", "_stdin", "_fd", "_name", "tokens", "_with_token"};
  if (std::ranges::any_of(kReferenceSuffixes, has_suffix)) return false;
  return sounds_secret(lowered) || has_suffix("authkey") || has_suffix("cookie") || has_suffix("_psk");
}

/// Whether the simple command `command` reads a password from its standard input.
bool reads_password(std::string_view command) {
  constexpr std::array kReaders{"-stdin", "--with-token", "cryptsetup", "secret set", "secret create"};
  const std::vector<std::string> words = split(command, " \t");
  const auto is_stdin_option = [](const std::string& word) { return word.starts_with('-') && contains(word, 'S'); };
  const auto is_passwd_program = [](const std::string& word) {
    return is_listed(word, {"passwd", "chpasswd", "smbpasswd", "htpasswd"});
  };
  return std::ranges::any_of(words, is_passwd_program) ||
         std::ranges::any_of(kReaders, [&](const char* reader) { return contains(command, reader); }) ||
         (contains(command, "sudo ") && std::ranges::any_of(words, is_stdin_option));
}

class CredentialScanner {
 public:
  explicit CredentialScanner(std::string_view text) : text_(text), enclosing_quotes_(text.size() + 1, '\0') {
    track_quotes();
  }

  std::vector<std::string_view> scan() && {
    for (size_t index = 0; index < text_.size();) index = std::max(index + 1, scan_at(index));
    std::ranges::sort(ranges_);
    std::vector<std::string_view> credentials;
    for (size_t index = 0; index < ranges_.size();) {
      auto [start, end] = ranges_[index];
      for (++index; index < ranges_.size() && ranges_[index].first <= end; ++index)
        end = std::max(end, ranges_[index].second);
      credentials.push_back(slice(start, end));
    }
    return credentials;
  }

 private:
  char get_byte(size_t index) const { return index < text_.size() ? text_[index] : '\n'; }
  std::string_view slice(size_t start, size_t end) const {
    return start < std::min(end, text_.size()) ? text_.substr(start, end - start) : std::string_view();
  }
  bool matches_at(size_t index, std::string_view prefix) const { return slice(index, index + prefix.size()) == prefix; }
  size_t skip_blanks(size_t index) const {
    while (is_blank_byte(get_byte(index))) ++index;
    return index;
  }
  bool is_substitution(size_t index) const { return get_byte(index) == '`' || matches_at(index, "$("); }

  /// The state is reset on each line, so that an unbalanced quote in a comment affects no other line.
  void track_quotes() {
    char quote = '\0';
    for (size_t index = 0; index < text_.size(); ++index) {
      const char byte = text_[index];
      enclosing_quotes_[index] = quote;
      if (byte == '\\' && quote != '\'') {
        enclosing_quotes_[++index] = quote;
      } else if (byte == '\n' || byte == quote) {
        quote = '\0';
      } else if (quote == '\0' && is_quote_byte(byte) && !is_apostrophe(index)) {
        quote = byte;
      }
    }
  }

  bool is_apostrophe(size_t index) const {
    return index > 0 && is_ascii_alphanumeric(text_[index - 1]) &&
           (matches_at(index, "'t ") || matches_at(index, "'s "));
  }

  /// Returns the index at which the scan continues.
  size_t scan_at(size_t index) {
    const char byte = text_[index];
    if (is_identifier_byte(byte)) return scan_identifier(index);
    if (matches_at(index, "://")) return scan_url(index + 3);
    if (matches_at(index, "<<<")) {
      const size_t context_start = std::max(command_start_, index - std::min(index, kMaxContextBytes));
      return reads_password(slice(context_start, index)) ? add_value(skip_blanks(index + 3)) : index + 3;
    }
    if (byte == ';' || byte == '&' || byte == '|' || (byte == '\n' && get_byte(index - 1) != '\\')) {
      command_start_ = index;
      program_.clear();
    }
    return index + 1;
  }

  size_t scan_identifier(size_t start) {
    size_t end = start;
    while (is_identifier_byte(get_byte(end))) ++end;
    const std::string_view word = slice(start, end);
    const std::string_view previous_word = std::exchange(previous_word_, word);
    for (const std::string_view prefix : kTokenPrefixes) {
      if (word.starts_with(prefix) && word.size() >= prefix.size() + kMinTokenBodyBytes)
        ranges_.emplace_back(start, end);
    }
    if (word == "-----BEGIN") return scan_pem_block(end);
    if (word.starts_with('-')) {
      if (const size_t next = scan_program_option(start, word); next > start) return next;
    }
    if (word.size() > kMaxCredentialNameBytes) return end;
    if (const size_t next = scan_assignment(start, end, previous_word); next > end) return next;
    if (!is_blank_byte(get_byte(end)) && !is_quote_byte(get_byte(end))) return end;
    if (word.starts_with('-')) return word.size() > 2 && is_credential_name(word) ? add_next_word(end) : end;
    if ((word == "echo" || word == "printf") && start >= echo_end_) scan_piped_text(end);
    if (word == "Bearer" && get_byte(end) == ' ') return add_value(skip_blanks(end));
    if (const size_t next = scan_sql_password(word, end, previous_word); next > end) return next;
    track_program(word);
    return end;
  }

  void track_program(std::string_view word) {
    constexpr size_t kMaxProgramNameBytes = 16;
    if (word.size() < 2 || word.size() > kMaxProgramNameBytes) return;
    std::string name = " ";
    name.append(word).push_back(' ');
    if (std::ranges::any_of(kPasswordOptions, [&](const auto& known) { return contains(known.programs, name); }))
      program_ = std::move(name);
  }

  /// `mysql -pVALUE`, `sshpass -p VALUE`, `curl -u user:VALUE`.
  size_t scan_program_option(size_t start, std::string_view word) {
    using enum PasswordOption::Form;
    if (program_.empty()) return start;
    for (const PasswordOption& known : kPasswordOptions) {
      const bool is_match = known.option.size() == 2 ? word.starts_with(known.option) : word == known.option;
      if (!is_match || !contains(known.programs, program_)) continue;
      if (program_ == " sshpass ") program_.clear();  // A later -p belongs to the program that it starts.
      const size_t option_end = start + known.option.size();
      const size_t value_start = get_byte(option_end) == '=' ? option_end + 1 : find_next_word(option_end);
      if (known.form == attached) return add_value(option_end);
      if (known.form == attached_or_separate) return add_value(value_start);
      const size_t value_end = find_value_end(value_start);
      const size_t separator = slice(value_start, value_end).find_first_of(":%");
      const bool is_quoted = is_quote_byte(get_byte(value_start)) && get_byte(value_end - 1) == text_[value_start];
      if (separator != std::string_view::npos) add_range(value_start + separator + 1, value_end - (is_quoted ? 1 : 0));
      return value_end;
    }
    return start;
  }

  /// `NAME=VALUE`, `name = "VALUE"`, `"name": "VALUE"`, `Name: VALUE`.
  size_t scan_assignment(size_t start, size_t end, std::string_view previous_word) {
    const size_t quote_end = end + (matches_at(end, "\\\"") ? 2 : 0) + (is_quote_byte(get_byte(end)) ? 1 : 0);
    const size_t separator_index = skip_blanks(quote_end);
    const char separator = get_byte(separator_index);
    if (separator != '=' && separator != ':') return end;
    const std::string_view name = slice(start, end);
    const char preceding = get_byte(start - 1);
    const bool is_query_key = (name == "key" || name == "sig") && (preceding == '?' || preceding == '&');
    if (!is_query_key && !is_credential_name(name)) return end;

    // In a shell, `NAME= command` assigns the empty string.
    const bool is_shell_syntax = separator == '=' && separator_index == end;
    size_t value_start = is_shell_syntax ? end + 1 : skip_blanks(separator_index + 1);
    if (separator == ':' && quote_end == end) {
      // Not "/etc/passwd: Permission denied" or "token:laptop", but OpenSSL's "pass:VALUE".
      if (preceding == '/' || (value_start == separator_index + 1 && name != "pass")) return end;
      for (const std::string_view scheme : {"Bearer ", "bearer ", "Basic ", "token ", "Token "}) {
        if (matches_at(value_start, scheme)) value_start += scheme.size();
      }
    }
    if (!is_shell_syntax && contains("{[=", get_byte(value_start))) return end;
    // As in `-H "Cookie: a b"` and `-e "PASSWORD=a b"`, but not `sh -c "PASSWORD=a command"`.
    const bool is_whole_argument = is_quote_byte(preceding) && quote_end == end &&
                                   is_listed(previous_word, {"-H", "--header", "-e", "--env", "env", "export"});
    return add_value(value_start, is_whole_argument);
  }

  /// `IDENTIFIED BY 'VALUE'`, `PASSWORD 'VALUE'`.
  size_t scan_sql_password(std::string_view word, size_t end, std::string_view previous_word) {
    const size_t value_start = skip_blanks(end);
    if (value_start == end || !contains("'\"\\", get_byte(value_start))) return end;
    const std::string keyword = lower_case(word);
    const bool is_match = keyword == "password" || (keyword == "by" && lower_case(previous_word) == "identified");
    return is_match ? add_value(value_start) : end;
  }

  /// `echo VALUE | sudo -S`. `start` follows the name of echo.
  void scan_piped_text(size_t start) {
    std::vector<size_t> word_starts;
    echo_end_ = skip_blanks(start);
    for (size_t end = 0; (end = find_value_end(echo_end_)) > echo_end_; echo_end_ = skip_blanks(end)) {
      if (!is_listed(slice(echo_end_, end), {"-n", "-e", "%s", "'%s'", R"('%s\n')"})) word_starts.push_back(echo_end_);
    }
    if (get_byte(echo_end_) != '|') return;
    const std::string_view rest = slice(echo_end_ + 1, echo_end_ + kMaxContextBytes);
    if (!reads_password(rest.substr(0, rest.find_first_of(";&|\n")))) return;
    for (const size_t word_start : word_starts) add_value(word_start);
  }

  /// `scheme://user:VALUE@host`. `start` follows the slashes. VALUE may hold an unescaped '/' or '@'.
  size_t scan_url(size_t start) {
    const char quote = enclosing_quotes_[start];
    size_t end = start;
    while (end < start + kMaxContextBytes && !is_blank_byte(get_byte(end)) && get_byte(end) != '\n' &&
           text_[end] != quote && (quote != '\0' || !contains(kShellOperators, text_[end])) && !is_substitution(end)) {
      ++end;
    }
    const std::string_view url = slice(start, end);
    const size_t colon = url.find_first_of(":/[");
    if (colon == std::string_view::npos || url[colon] != ':') return start;
    const size_t first_at_sign = url.find('@', colon);
    if (first_at_sign == std::string_view::npos) return start;
    const size_t port_end = url.find_first_not_of("0123456789", colon + 1);
    if (port_end > colon + 1 && contains("/?", url[port_end])) return start;
    const size_t password_end = start + url.rfind('@', url.find('/', first_at_sign));
    add_range(start + colon + 1, password_end);
    return password_end;
  }

  /// Skips spaces and line breaks, also those escaped as in JSON.
  size_t skip_pem_separators(size_t index) const {
    while (index < text_.size()) {
      const bool is_escaped_break = matches_at(index, "\\n") || matches_at(index, "\\r");
      if (!is_escaped_break && !contains(" \r\n", text_[index])) break;
      index += is_escaped_break ? 2 : 1;
    }
    return index;
  }

  /// `start` follows "-----BEGIN".
  size_t scan_pem_block(size_t start) {
    constexpr std::string_view kHeaderEnd = "PRIVATE KEY-----";
    const size_t offset = slice(start, start + kMaxCredentialNameBytes).find(kHeaderEnd);
    if (offset == std::string_view::npos) return start;
    const size_t body_start = start + offset + kHeaderEnd.size();
    size_t end = body_start;
    // Only what has the shape of a key's body is masked, so that a false header cannot hide the commands after it.
    constexpr size_t kMinFullLineBytes = 40;
    while (true) {
      const size_t line_start = skip_pem_separators(end);
      const bool is_header = matches_at(line_start, "Proc-Type: ") || matches_at(line_start, "DEK-Info: ");
      size_t line_end = is_header ? text_.find(' ', line_start) + 1 : line_start;
      while (line_end < text_.size() && !matches_at(line_end, "-----END") &&
             (is_identifier_byte(text_[line_end]) || contains("+/=,", text_[line_end]))) {
        ++line_end;
      }
      if (const size_t footer = skip_pem_separators(line_end); end > body_start && matches_at(footer, "-----END")) {
        end = footer;
        break;
      }
      if (!is_header && line_end - line_start < kMinFullLineBytes) break;
      end = line_end;
    }
    if (end > body_start) ranges_.emplace_back(body_start, end);
    return end;
  }

  /// The start of the word after the one that ends at `index`, in a command line or a JSON array.
  size_t find_next_word(size_t index) const {
    const bool is_json_item = matches_at(index, "\",") && enclosing_quotes_[index] == '"';
    return skip_blanks(is_json_item ? index + 2 : index);
  }

  /// `--password VALUE`.
  size_t add_next_word(size_t option_end) {
    const size_t start = find_next_word(option_end);
    const bool is_option = get_byte(start) == '-' || matches_at(start, "\"-");
    return is_option ? option_end : add_value(start);
  }

  /// The end of the shell word or JSON string at `start`, or the first command substitution in it.
  size_t find_value_end(size_t start, bool includes_blanks = false) const {
    if (start >= text_.size()) return start;
    const char outer_quote = enclosing_quotes_[start];
    if (includes_blanks && outer_quote == '\'') return std::min(text_.find_first_of("'\n", start), text_.size());
    std::string_view open_quote;
    size_t index = start;
    while (get_byte(index) != '\n' && text_[index] != outer_quote) {
      if (open_quote != "'" && is_substitution(index)) break;
      const bool is_escaped_quote = outer_quote == '"' && matches_at(index, "\\\"");
      const bool is_escape =
          text_[index] == '\\' && open_quote != "'" && (outer_quote != '\'' || get_byte(index + 1) != '\'');
      const std::string_view token = slice(index, index + (is_escape ? 2 : 1));
      if (token == open_quote) {
        open_quote = {};
        if (contains(",]}", get_byte(index + token.size()))) return index + token.size();
      } else if (open_quote.empty() && (is_escaped_quote || is_quote_byte(token[0]))) {
        open_quote = token;
      } else if (open_quote.empty() && !includes_blanks &&
                 (is_blank_byte(token[0]) || contains(kShellOperators, token[0]))) {
        break;
      }
      index += token.size();
    }
    return index;
  }

  /// Adds the value at `start`, without the quotes around it, and returns its end.
  size_t add_value(size_t start, bool includes_blanks = false) {
    const size_t end = find_value_end(start, includes_blanks);
    const std::string_view value = slice(start, end);
    const std::string_view quote = value.substr(0, value.starts_with("\\\"") ? 2 : 1);
    const size_t quote_size = !quote.empty() && is_quote_byte(quote.back()) ? quote.size() : 0;
    const bool is_closed = value.size() >= 2 * quote_size && value.ends_with(quote);
    add_range(start + quote_size, end - (is_closed ? quote_size : 0));
    return end;
  }

  void add_range(size_t start, size_t end) {
    const std::string_view value = slice(start, end);
    if (value.empty() || value == kCredentialMask || value.find_first_not_of('*') == std::string_view::npos) return;
    if (is_listed(value, {"true", "false", "yes", "no", "null", "none"})) return;
    const bool is_variable = value.starts_with('$') && enclosing_quotes_[start] != '\'' &&
                             std::ranges::all_of(value.substr(1), [](char byte) {
                               return is_ascii_alphanumeric(byte) || contains("_{}", byte);
                             });
    const bool is_placeholder = value.starts_with("{{") && value.ends_with("}}");
    if (!is_variable && !is_placeholder) ranges_.emplace_back(start, end);
  }

  std::string_view text_;
  std::string enclosing_quotes_;  // For each byte, the quote that is open before it, or NUL.
  std::vector<std::pair<size_t, size_t>> ranges_;
  std::string_view previous_word_;
  std::string program_;  // The last name from kPasswordOptions in the current simple command, between spaces.
  size_t command_start_ = 0;
  size_t echo_end_ = 0;
};

}  // namespace

std::vector<std::string_view> find_credentials(std::string_view text) { return CredentialScanner(text).scan(); }

std::string mask_credentials(std::string_view text) {
  std::string masked;
  size_t copied_end = 0;
  for (const std::string_view credential : find_credentials(text)) {
    const auto start = static_cast<size_t>(credential.data() - text.data());
    masked.append(text.substr(copied_end, start - copied_end)).append(kCredentialMask);
    copied_end = start + credential.size();
  }
  return masked.append(text.substr(copied_end));
}

}  // namespace toolhost
