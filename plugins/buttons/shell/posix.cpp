// Follows each slot through the programs of a POSIX command: into nested shells, and to where it would be code.
#include <span>
#include <toolhost/text.hpp>

#include "shell/posix_programs.hpp"
#include "shell/posix_syntax.hpp"

namespace toolhost::buttons {
namespace {

using Arguments = std::span<const std::string>;

Arguments after(Arguments words, size_t count) { return words.subspan(std::min(count, words.size())); }
std::string joined(Arguments words) { return join({words.begin(), words.end()}, " "); }

bool is_option(std::string_view word) { return word.size() > 1 && word[0] == '-'; }
bool is_short_option(std::string_view word) { return is_option(word) && word[1] != '-'; }
/// Whether the next word is the value of one of these options: -u and -Eu, but not -uroot.
bool wants_value(std::string_view word, std::string_view letters) {
  return is_short_option(word) && word.find_first_of(letters, 1) == word.size() - 1;
}

/// "python" for /usr/bin/python3.11.
std::string_view program_name(std::string_view word) {
  word.remove_prefix(word.rfind('/') + 1);
  return word == "sqlite3" ? word : word.substr(0, word.find_last_not_of("0123456789.") + 1);
}

bool is_assignment(std::string_view word) {
  const size_t end = word.find_first_not_of(kNameLetters);
  return end != 0 && end != std::string_view::npos && contains("=+[", word[end]) && contains(word, '=');
}

template <class Table>
const typename Table::value_type* find_program(const Table& table, std::string_view name) {
  const auto found = std::ranges::find_if(table, [&](const auto& row) { return is_among(name, row.names); });
  return found != table.end() ? &*found : nullptr;
}

/// Sums, subscripts and ${x:offset}, in which bash evaluates what a variable holds.
bool has_arithmetic(std::string_view script) {
  for (size_t at = script.find("${"); at != std::string_view::npos;) {
    const std::string_view inside = script.substr(at, script.find('}', at) - at);
    if (holds_any(inside, "[!@") || (contains(inside, ':') && !contains(inside, ":-"))) return true;
    at = script.find("${", at + inside.size());
  }
  return contains(script, "((") || contains(script, "$[");
}

class PosixParser {
 public:
  explicit PosixParser(Slots& slots) : slots_(slots) {}

  void read(std::string_view command) {
    commands(command);
    // Where a value goes from a variable or a pipe is not followed, so the worst place counts.
    for (Slot& slot : slots_.all) {
      if (slot.travels && computes_code_) slot.is_code = true;
      if (slot.travels && evaluates_variables_) slot.limit = std::max(slot.limit, Limit::plain);
    }
  }

 private:
  void commands(std::string_view script) {
    evaluates_variables_ |= has_arithmetic(script);
    for (const Words& words : split_posix(script, slots_, depth_)) program(words);
  }

  /// A word that a shell reads again.
  void script(std::string_view text) {
    if (Slots::is_one_mark(text)) return slots_.mark_code(text);
    if (contains(text, kExpansion)) slots_.limit(text, Limit::plain);  // It could open a quote.
    computes_code_ |= contains(text, kExpansion) || contains(text, "{}");
    commands(text);
  }

  /// A word that is code in a language whose quoting we do not know.
  void foreign_script(std::string_view text) {
    slots_.mark_code(text);
    computes_code_ |= contains(text, kExpansion);
    if (!Slots::is_one_mark(text)) slots_.limit(text, Limit::plain);
  }

  /// A word that names a program or a script's file.
  void file_to_run(std::string_view word) {
    slots_.mark_code(word);
    computes_code_ |=
        contains(word.substr(word.rfind('/') + 1), kExpansion) || word == "-" || word.starts_with("/dev/");
  }

  void assignment(std::string_view word) {
    const std::string_view name = word.substr(0, word.find('='));
    slots_.mark_travelling(word);
    slots_.mark_code(name);
    evaluates_variables_ |= contains(name, '[') || is_among(name.substr(0, name.find('+')), kNumberVariables);
    if (is_among(name, kCodeVariables) || name.starts_with("LD_") || name.ends_with("_COMMAND")) slots_.mark_code(word);
  }

  void program(Arguments words) {
    for (; !words.empty() && is_assignment(words[0]); words = after(words, 1)) assignment(words[0]);
    if (words.empty()) return;
    if (++depth_ > kMaxNesting) {
      foreign_script(joined(words));
    } else {
      file_to_run(words[0]);
      const std::string_view name = words[0] == "." ? "source" : program_name(words[0]);
      const bool is_builtin = builtin(name, after(words, 1));
      if (!is_builtin) external(name, after(words, 1));
      const bool starts_no_program = name == words[0] && (is_builtin || is_among(name, kOtherBuiltins));
      if (!starts_no_program && words[0] != ".") slots_.mark_argument(joined(words));
    }
    --depth_;
  }

  bool builtin(std::string_view name, Arguments arguments) {
    const auto has = [&](std::string_view options) {
      return std::ranges::any_of(arguments, [&](const std::string& word) { return is_among(word, options); });
    };
    if (name == "eval") {
      script(joined(arguments));
    } else if (name == "trap" || name == "source") {
      if (!arguments.empty() && arguments[0] == "--") arguments = after(arguments, 1);
      if (!arguments.empty()) name == "trap" ? script(arguments[0]) : file_to_run(arguments[0]);
    } else if (is_among(name, kSetVariables)) {
      slots_.mark_travelling(joined(arguments));
    } else if (is_among(name, kDeclareVariables)) {
      for (const std::string& word : arguments) assignment(word);
      // These read a value again if the variable is a number, a reference or an array.
      evaluates_variables_ |= name != "export" || std::ranges::any_of(arguments, is_option);
    } else if (is_among(name, kEvaluateNames) || (name == "[[" && has(kEvaluatingTests)) ||
               (is_among(name, "[ test printf") && has("-v"))) {
      slots_.limit(joined(arguments), Limit::plain);
      slots_.mark_travelling(joined(arguments));
      evaluates_variables_ |= name != "read" || contains(joined(arguments), kExpansion);
    } else {
      return false;
    }
    return true;
  }

  void external(std::string_view name, Arguments arguments) {
    if (is_among(name, kShells)) return shell(arguments);
    if (const Wrapper* wrapper = find_program(kWrappers, name)) return wrapped(*wrapper, name, arguments);
    if (const Interpreter* interpreter = find_program(kInterpreters, name)) return interpreted(*interpreter, arguments);
    computes_code_ |= is_among(name, kRunInput) || is_among(name, kRunAnything);
    if (is_among(name, kOnlyText)) return;
    for (size_t i = 0; i < arguments.size(); ++i) {
      const std::string& word = arguments[i];
      if (is_among(name, kRunAnything) || (name == "sqlite3" && i > 0)) {
        if (i == 0 || !is_among(arguments[i - 1], "-t -s -S")) foreign_script(word);
      } else if (is_among(name, kContainerTools) && is_among(word, "exec run")) {
        return wrapped(kContainerCommand, word, after(arguments, i + 1));
      } else if (name == "find" && is_among(word, "-exec -execdir -ok -okdir")) {
        const Arguments rest = after(arguments, i + 1);
        const Arguments action(rest.begin(),
                               std::ranges::find_if(rest, [](auto& end) { return is_among(end, "; +"); }));
        program(action);
        i += action.size();
      } else if (starts_inline_script(after(arguments, i))) {
        return program(after(arguments, i));  // Behind a wrapper that we do not know.
      }
    }
  }

  static bool starts_inline_script(Arguments words) {
    const Interpreter* interpreter = find_program(kInterpreters, program_name(words[0]));
    if (interpreter == nullptr && !is_among(program_name(words[0]), kShells)) return false;
    return std::ranges::any_of(after(words, 1), [&](const std::string& word) {
      return is_short_option(word) && holds_any(word, interpreter != nullptr ? interpreter->script_options : "c");
    });
  }

  void shell(Arguments arguments) {
    std::string letters;
    while (!arguments.empty() && (is_option(arguments[0]) || arguments[0].starts_with('+'))) {
      const std::string& option = arguments[0];
      if (is_short_option(option)) letters += option;
      const bool valued = is_among(option, "--rcfile --init-file") || (option[1] != '-' && holds_any(option, "oO"));
      slots_.mark_code(joined(arguments.first(std::min<size_t>(valued ? 2 : 1, arguments.size()))));
      arguments = after(arguments, valued ? 2 : 1);
    }
    if (arguments.empty() || (contains(letters, 's') && !contains(letters, 'c'))) {
      computes_code_ = true;  // It reads the script from its input.
    } else if (contains(letters, 'c')) {
      script(arguments[0]);
      slots_.mark_travelling(joined(after(arguments, 1)));
    } else {
      file_to_run(arguments[0]);
    }
  }

  void wrapped(const Wrapper& wrapper, std::string_view name, Arguments arguments) {
    int operands = wrapper.operands;
    for (; !arguments.empty(); arguments = after(arguments, 1)) {
      const std::string& word = arguments[0];
      if (wrapper.runs == Wrapper::Runs::option_c && (word == "--command" || wants_value(word, "c"))) {
        return unseen_shell(arguments.size() > 1 ? arguments[1] : "");
      }
      if (word.starts_with('-')) {
        if (wrapper_option(wrapper, name, arguments)) arguments = after(arguments, 1);
      } else if (operands-- <= 0) {
        break;
      } else if (name == "run") {
        slots_.mark_code(word);  // An image.
      }
    }
    computes_code_ |= arguments.empty() && (wrapper.runs != Wrapper::Runs::program || is_among(name, "sudo chroot"));
    wrapper.runs == Wrapper::Runs::joined_words ? unseen_shell(joined(arguments)) : program(arguments);
  }

  /// Looks at the option that `arguments` start with, and says whether the next word is its value.
  bool wrapper_option(const Wrapper& wrapper, std::string_view name, Arguments arguments) {
    const std::string& option = arguments[0];
    const bool valued = wants_value(option, wrapper.valued_options) || is_among(option, kLongValuedOptions);
    const std::string whole = joined(arguments.first(std::min<size_t>(valued ? 2 : 1, arguments.size())));
    const std::string_view letters = is_short_option(option) ? std::string_view(option) : "";
    const bool is_unknown =
        option.size() > 2 && letters.empty() && !valued && !contains(option, '=') && !is_among(option, kLongFlags);
    if (is_unknown || (name == "env" && contains(letters, 'S'))) slots_.mark_code(joined(arguments));
    if (name == "env" && contains(letters, 'S')) slots_.limit(joined(arguments), Limit::plain);
    if ((name == "ssh" && holds_any(letters, "oF")) ||
        is_among(option.substr(0, option.find('=')), "--command --entrypoint --split-string")) {
      foreign_script(whole);
    }
    if (name == "sudo" && (holds_any(letters, "is") || is_among(option, "--login --shell"))) {
      slots_.limit(joined(arguments), Limit::plain);  // The user's shell expands them once more.
    }
    slots_.mark_travelling(whole);
    return valued;
  }

  /// A script for a login shell or a remote one, which may be fish or cmd.
  void unseen_shell(std::string_view text) {
    if (!Slots::is_one_mark(text)) slots_.limit(text, Limit::plain);
    script(text);
  }

  void interpreted(const Interpreter& interpreter, Arguments arguments) {
    bool has_script = false;
    for (size_t i = 0; i < arguments.size(); ++i) {
      const std::string& word = arguments[i];
      if (wants_value(word, interpreter.valued_options)) {
        ++i;
      } else if (wants_value(word, interpreter.script_options) || is_among(word, kLongScriptOptions) ||
                 (is_short_option(word) && contains(interpreter.script_options, word.back()))) {
        has_script = true;
        slots_.mark_code(word);
        if (++i < arguments.size()) foreign_script(arguments[i]);
      } else if (is_option(word)) {
        if (!has_script || contains(interpreter.script_options, word[1])) foreign_script(word);
      } else if (!has_script && interpreter.operand_is_script) {
        has_script = true;
        computes_code_ |= word == "-";
        foreign_script(word);
      }
    }
    computes_code_ |= !has_script;
  }

  Slots& slots_;
  int depth_ = 0;
  bool computes_code_ = false;  // Something runs text that is only known at run time.
  bool evaluates_variables_ = false;
};

}  // namespace

void read_posix(std::string_view command, Slots& slots) { PosixParser(slots).read(command); }

}  // namespace toolhost::buttons
