// Finds what surrounds each slot of a PowerShell command.
#include <toolhost/error.hpp>
#include <toolhost/text.hpp>
#include <utility>

#include "shell/slots.hpp"

namespace toolhost::buttons {
namespace {

/// Commands that run their arguments or their input.
constexpr std::string_view kRunText =
    "iex invoke-expression icm invoke-command start start-process saps start-job ii invoke-item import-module add-type "
    "set-alias new-alias powershell pwsh cmd wsl bash sh ssh python py node cscript wscript mshta rundll32 schtasks";
constexpr std::string_view kCmdletAliases = "echo write cd dir ls cat gc gci gps gsv select where sort ft fl sls % ?";
constexpr std::string_view kVerbs =
    "add clear compare compress convertfrom convertto copy disable enable expand export find foreach format get import "
    "install invoke join measure move new out remove rename resolve restart resume select set sort split start stop "
    "suspend test uninstall update wait where write";

bool is_cmdlet(std::string_view name) {
  return is_among(name, kCmdletAliases) || (contains(name, '-') && is_among(name.substr(0, name.find('-')), kVerbs));
}

bool starts_expression(std::string_view word) {
  return word.find_first_not_of("0123456789.") == std::string_view::npos || contains("$'\"([{@-", word[0]) ||
         is_among(word.substr(0, 3), "\u2018 \u2019 \u201A \u201B \u201C \u201D \u201E");
}

class PowerShellParser : Cursor {
 public:
  PowerShellParser(std::string_view command, Slots& slots) : Cursor(command), slots_(slots) {}

  void read() {
    statements('\0');
    const std::string lowered = lower_case(text_);
    if (runs_text_ || contains(lowered, "scriptblock]") || contains(lowered, "invokecommand") ||
        contains(lowered, "process]")) {
      slots_.mark_code(text_);
      distrust(text_);
    }
    // Through a variable or parentheses, a value can reach a program that it does not stand next to.
    for (Slot& slot : slots_.all) {
      if (slot.travels && has_native_program_) slot.limit = std::max(slot.limit, Limit::windows_argument);
    }
  }

 private:
  void statements(char closer) {
    if (++depth_ > kMaxNesting) throw Error("The command nests too deeply to take variables. Put it in a script file.");
    const size_t start = at_;
    while (!ended() && peek() != closer) {
      if (contains(";|\n\r)}", peek()) || rest().starts_with("&&")) {
        skip(peek() == '&' ? 2 : 1);
      } else {
        statement();
      }
    }
    if (closer != '\0') {
      slots_.mark_travelling(since(start));
      if (ended()) distrust(since(start));
      skip(1);
    }
    --depth_;
  }

  void statement() {
    skip_blanks();
    const bool is_called = take("&") || take(". ");
    skip_blanks();
    const size_t start = at_;
    const std::string_view first = word();
    std::string name = lower_case(first.substr(first.find_last_of("\\/") + 1));
    std::erase_if(name, [](char letter) { return letter == '\'' || letter == '"'; });
    if (name.ends_with(".exe")) name.resize(name.size() - 4);
    const bool is_lone_slot = !is_called && Slots::is_one_mark(first);
    const bool is_assigned = std::exchange(follows_assignment_, false);
    const bool is_expression = (is_lone_slot && is_assigned) || (!is_called && starts_expression(first));
    if (is_lone_slot && !is_assigned) slots_.at(first).layers.back() = Quoting::powershell_program;
    if (!is_expression) slots_.mark_code(first);
    runs_text_ |=
        (!is_expression && is_among(name, kRunText)) || (is_called && (contains(name, '$') || contains(name, '(')));

    for (skip_blanks(); !at_statement_end(); skip_blanks()) {
      // What follows an assignment is a statement of its own.
      if (is_expression && (since(start).ends_with('=') || take("=") || take("+="))) {
        slots_.mark_travelling(rest().substr(0, rest().find_first_of(";\n")));
        follows_assignment_ = true;
        return;
      }
      if (take("--%")) distrust(take_until("\n"));
      word();
    }
    if (is_expression) return slots_.mark_travelling(since(start));
    if (is_cmdlet(name) || is_among(name.substr(0, name.find_first_of("({")), "if else elseif try foreach while"))
      return;
    has_native_program_ = true;
    slots_.limit(since(start), Limit::windows_argument);
  }

  bool at_statement_end() const { return ended() || contains(";|\n\r)}", peek()) || rest().starts_with("&&"); }

  void skip_blanks() {
    while (take(" ") || take("\t") || take("`\n") || take("`\r\n")) {
    }
    if (rest().starts_with("<#")) {
      distrust(take_until("#>"));
      skip(2);
    } else if (peek() == '#') {
      distrust(take_until("\n"));
    }
  }

  std::string_view word() {
    const size_t start = at_;
    while (!at_statement_end() && !contains(" \t", peek())) {
      if (text_[start] == '$' && take("=")) break;
      if (rest().starts_with("@'") || rest().starts_with("@\"")) {
        here_string();
      } else if (take_single_quote()) {
        single_quoted();
      } else if (take_double_quote()) {
        double_quoted();
      } else if (peek() == Slots::kMarkStart) {
        bare_slot(start);
      } else if (take("(")) {
        statements(')');
      } else if (take("{")) {
        statements('}');
      } else if (take("`")) {
        escaped();
      } else {
        // Whether these start a comment or a variable's name depends on more than is read here.
        if (peek() == '#' || rest().starts_with("${")) distrust(rest());
        skip(1);
      }
    }
    return since(start);
  }

  void bare_slot(size_t word_start) {
    Slot& slot = slots_.at(rest());
    const bool is_first = at_ == word_start;
    skip(Slots::kMarkBytes);
    // Text that touches a quoted string makes it a member's owner, or an argument of its own.
    const bool is_touched = !is_first || !(at_statement_end() || contains(" \t", peek()));
    slot.layers.push_back(is_touched ? Quoting::bare : Quoting::powershell_word);
    if (is_touched) slot.limit = std::max(slot.limit, Limit::plain);
    if (!is_first && contains("$([", text_[word_start])) slot.is_code = true;
  }

  void escaped() {
    if (peek() == Slots::kMarkStart) slots_.at(rest()).limit = Limit::nothing;
    skip(1);
  }

  bool take_single_quote() { return take("'") || take("\u2018") || take("\u2019") || take("\u201A") || take("\u201B"); }
  bool take_double_quote() { return take("\"") || take("\u201C") || take("\u201D") || take("\u201E"); }

  void single_quoted() {
    const size_t start = at_;
    while (!take_single_quote()) {
      if (ended()) return distrust(since(start));
      if (peek() == Slots::kMarkStart) slots_.at(rest()).layers.push_back(Quoting::powershell_single_quotes);
      skip(1);
    }
  }

  void double_quoted() {
    const size_t start = at_;
    while (!take_double_quote()) {
      if (ended()) return distrust(since(start));
      if (take("`")) {
        escaped();
      } else if (take("$(")) {
        const size_t inside = at_;
        statements(')');
        distrust(since(inside));  // PowerShell finds its end by counting parentheses, even quoted ones.
      } else if (rest().starts_with(cat('$', Slots::kMarkStart))) {
        skip(1);
        escaped();
      } else if (take("${")) {
        slots_.limit(take_until("}"), Limit::nothing);
      } else {
        if (peek() == Slots::kMarkStart) slots_.at(rest()).layers.push_back(Quoting::powershell_double_quotes);
        skip(1);
      }
    }
  }

  void here_string() {
    const std::string end = cat('\n', rest()[1], '@');
    distrust(rest());
    const std::string_view inside = take_until(end);
    if (contains(inside, "$(")) slots_.mark_code(inside);
    skip(end.size());
  }

  void distrust(std::string_view text) { slots_.limit(text, Limit::plain); }

  Slots& slots_;
  int depth_ = 0;
  bool follows_assignment_ = false;
  bool runs_text_ = false;
  bool has_native_program_ = false;
};

}  // namespace

void read_powershell(std::string_view command, Slots& slots) { PowerShellParser(command, slots).read(); }

}  // namespace toolhost::buttons
