#include "shell/posix_syntax.hpp"

#include <toolhost/error.hpp>
#include <toolhost/text.hpp>
#include <utility>

namespace toolhost::buttons {
namespace {

constexpr std::string_view kOperators = ";&|()<>";
constexpr std::string_view kLeadingKeywords = "! { } if then elif else do while until coproc";

bool ends_word(char letter) { return letter == '\0' || contains(" \t\n", letter) || contains(kOperators, letter); }

class Splitter : Cursor {
 public:
  Splitter(std::string_view script, Slots& slots, int depth) : Cursor(script), slots_(slots), depth_(depth) {}

  std::vector<Words> split() && {
    list(false);
    return std::move(commands_);
  }

 private:
  /// The state of one list of commands: the whole script, or what is inside parentheses.
  struct List {
    Words words;
    int open_cases = 0;    // Inside `case`, a ")" ends a pattern.
    bool in_test = false;  // Inside [[ ]], operators end no command.
  };
  struct HereDocument {
    std::string terminator;
    bool strips_tabs;
  };

  void list(bool in_parentheses) {
    if (++depth_ > kMaxNesting) throw Error("The command nests too deeply to take variables. Put it in a script file.");
    const size_t start = at_;
    List state;
    bool closed = false;
    while (!ended() && !closed) {
      if (take(" ") || take("\t") || take("\\\n")) continue;
      if (peek() == '#') {
        slots_.limit(take_until("\n"), Limit::plain);
      } else if (take("\n")) {
        if (!state.in_test) end_command(state);
        read_here_documents();
      } else if (!contains(kOperators, peek()) || at_process_substitution()) {
        add_word(state);
      } else if (state.in_test) {
        skip(1);
      } else if (take(")")) {
        end_command(state);
        closed = in_parentheses && state.open_cases == 0;
      } else {
        read_operator(state);
      }
    }
    end_command(state);
    if (in_parentheses && !closed) distrust(since(start));
    --depth_;
  }

  void read_operator(List& state) {
    if (peek() == '<' || peek() == '>' || rest().starts_with("&>")) return redirection(state);
    end_command(state);
    if (rest().starts_with("((")) return skip_bracketed('(', ')');
    if (take("(")) {
      if (trim(rest()).starts_with(')')) slots_.mark_travelling(text_);  // A function, whose arguments are variables.
      return list(true);
    }
    if (take("||")) return;
    if (peek() == '|') slots_.mark_travelling(since(std::exchange(last_pipe_, at_)));
    skip(1);
  }

  void end_command(List& state) {
    if (!state.words.empty()) commands_.push_back(std::exchange(state.words, {}));
  }

  void add_word(List& state) {
    const size_t start = at_;
    std::string text = word(!state.in_test);
    const std::string_view source = since(start);
    if (state.words.empty()) {
      if (is_among(source, kLeadingKeywords)) return;
      if (source == "case") ++state.open_cases;
      if (source == "esac" && state.open_cases > 0) --state.open_cases;
      if (source == "[[") state.in_test = true;
    } else if (source == "]]") {
      state.in_test = false;
    } else if (source == "{" && state.words[0] == "function") {
      slots_.mark_travelling(text_);
      return state.words.clear();
    }
    const bool is_descriptor =
        contains("<>", peek()) && source.find_first_not_of("0123456789") == std::string_view::npos;
    if (!is_descriptor) state.words.push_back(std::move(text));
  }

  void redirection(const List& state) {
    const size_t start = at_;
    while (!ended() && (contains("<>&", peek()) || (since(start) == ">" && peek() == '|')) &&
           !at_process_substitution())
      skip(1);
    const std::string_view arrow = since(start);
    const bool strips_tabs = arrow == "<<" && take("-");
    while (take(" ") || take("\t")) {
    }
    const std::string target = word(!state.in_test);
    if (arrow == "<<") {
      slots_.limit(target, Limit::nothing);
      here_documents_.push_back({target, strips_tabs});
    }
    if (arrow == "<<<") slots_.mark_travelling(target);
    if (arrow.ends_with('&')) slots_.limit(target, Limit::plain);  // bash expands this target twice.
  }

  void read_here_documents() {
    for (const HereDocument& document : std::exchange(here_documents_, {})) {
      while (!ended()) {
        std::string_view line = take_until("\n");
        skip(1);
        while (document.strips_tabs && line.starts_with('\t')) line.remove_prefix(1);
        if (line == document.terminator) break;
        leave_unread(line);
        slots_.each_in(line, [&](Slot& slot) { slot.terminator = document.terminator; });
      }
    }
  }

  bool at_process_substitution() const { return rest().starts_with("<(") || rest().starts_with(">("); }

  std::string word(bool may_stay_unquoted) {
    const size_t start = at_;
    std::string text;
    while (!ends_word(peek()) || at_process_substitution()) {
      if (at_process_substitution()) {
        skip(2);
        substitution(text);
      } else if (take("'")) {
        single_quoted(text);
      } else if (take("\"")) {
        double_quoted(text);
      } else if (take("\\")) {
        if (!take("\n")) escaped(text);
      } else {
        piece(text, Quoting::bare);
      }
    }
    if (may_stay_unquoted && Slots::is_one_mark(since(start)) && !contains("<>()", peek())) {
      slots_.at(text).layers.back() = Quoting::word;
    }
    return text;
  }

  void single_quoted(std::string& text) {
    const std::string_view inside = take_until("'");
    slots_.each_in(inside, [](Slot& slot) { slot.layers.push_back(Quoting::single_quotes); });
    text += inside;
    if (!take("'")) distrust(inside);
  }

  void double_quoted(std::string& text) {
    const size_t start = at_;
    while (!take("\"")) {
      if (ended()) return distrust(since(start));
      if (!take("\\")) {
        piece(text, Quoting::double_quotes);
      } else if (!take("\n")) {
        if (!contains("$`\"\\", peek())) text += '\\';
        escaped(text);
      }
    }
  }

  void escaped(std::string& text) {
    if (peek() == Slots::kMarkStart) slots_.at(rest()).limit = Limit::nothing;
    text += rest().substr(0, 1);
    skip(1);
  }

  /// One character, slot or expansion.
  void piece(std::string& text, Quoting quoting) {
    if (take("$")) return dollar(text, quoting);
    if (take("`")) return backticks(text);
    if (peek() == Slots::kMarkStart) slots_.at(rest()).layers.push_back(quoting);
    text += peek();
    skip(1);
  }

  void dollar(std::string& text, Quoting quoting) {
    while (take("\\\n")) {
    }
    if (peek() == Slots::kMarkStart) slots_.at(rest()).limit = Limit::nothing;
    if (quoting == Quoting::bare && take("'")) return ansi_quoted(text);
    if (rest().starts_with("((")) {
      skip_bracketed('(', ')');
    } else if (take("(")) {
      return substitution(text);
    } else if (peek() == '{' || peek() == '[') {
      skip_bracketed(peek(), peek() == '{' ? '}' : ']');
    } else if (contains("$#?!@*-", peek())) {
      skip(1);
    } else if (contains(kNameLetters, peek())) {
      while (contains(kNameLetters, peek())) skip(1);
    } else {
      text += '$';
      return;
    }
    text += kExpansion;
  }

  void substitution(std::string& text) {
    const size_t start = at_;
    list(true);
    slots_.mark_travelling(since(start));
    text += kExpansion;
  }

  void backticks(std::string& text) {
    std::string script;
    while (!ended() && !take("`")) {
      if (take("\\") && !contains("$`\\", peek())) script += '\\';
      script += rest().substr(0, 1);
      skip(1);
    }
    for (Words& command : split_posix(script, slots_, depth_)) commands_.push_back(std::move(command));
    distrust(script);
    slots_.mark_travelling(script);
    text += kExpansion;
  }

  /// $'...', which only some shells know. The others end it at an escaped quote.
  void ansi_quoted(std::string& text) {
    const size_t start = at_;
    while (!ended() && peek() != '\'') skip(peek() == '\\' ? 2 : 1);
    const std::string_view inside = since(start);
    distrust(contains(inside, '\'') ? text_.substr(start) : inside);
    text += cat(inside, contains(inside, '\\') ? std::string(1, kExpansion) : "");
    skip(1);
  }

  /// Arithmetic or ${...}. Shells disagree on what quotes mean in there, and so on all that follows.
  void skip_bracketed(char open, char close) {
    const size_t start = at_;
    int level = 0;
    do {
      level += static_cast<int>(peek() == open) - static_cast<int>(peek() == close);
      skip(1);
    } while (level > 0 && !ended());
    leave_unread(since(start));
    if (holds_any(since(start), "'\"`\\") || contains(since(start), "$(")) distrust(rest());
  }

  void leave_unread(std::string_view text) {
    distrust(text);
    slots_.mark_travelling(text);
    if (contains(text, "$(") || contains(text, '`')) slots_.mark_code(text);
  }

  void distrust(std::string_view text) { slots_.limit(text, Limit::plain); }

  Slots& slots_;
  int depth_;
  size_t last_pipe_ = 0;
  std::vector<Words> commands_;
  std::vector<HereDocument> here_documents_;
};

}  // namespace

std::vector<Words> split_posix(std::string_view script, Slots& slots, int depth) {
  return Splitter(script, slots, depth).split();
}

}  // namespace toolhost::buttons
