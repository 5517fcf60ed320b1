// Turns a typed lambda into a handler. Tools, services, prompts and resources are all built on this.
#pragma once

#include <functional>
#include <toolhost/call.hpp>
#include <toolhost/fields.hpp>
#include <type_traits>
#include <utility>

namespace toolhost {

using HandlerFunction = std::function<void(Call&)>;

/// Hands an offer to the host. Throws Error if the host refuses it.
void make_offer(const th_host* host, const char* kind, const JsonText& declaration, HandlerFunction run,
                HandlerFunction preview = {});

/// The input of a handler that takes none.
struct NoInput {
  static Fields<NoInput> fields() { return {}; }
};

/// Calls `function` with what it takes of (Input, Call&).
template <class Input, class Function>
auto invoke_handler(const Function& function, Input& input, Call& call) {
  if constexpr (std::is_invocable_v<Function, Input, Call&>) {
    return function(std::move(input), call);
  } else if constexpr (std::is_invocable_v<Function, Input>) {
    return function(std::move(input));
  } else if constexpr (std::is_invocable_v<Function, Call&>) {
    return function(call);
  } else {
    static_assert(std::is_invocable_v<Function>, "A handler takes (const Input&), and optionally (Call&).");
    return function();
  }
}

template <class Input, class Function>
using HandlerOutput =
    decltype(invoke_handler(std::declval<const Function&>(), std::declval<Input&>(), std::declval<Call&>()));

/// Decodes the input, calls `function`, and replies with what it returns: a string as text, a struct
/// with fields() or a JsonText as JSON.
template <class Input, class Function>
HandlerFunction typed_handler(Fields<Input> fields, Function function) {
  return [fields = std::move(fields), function = std::move(function)](Call& call) {
    using Output = HandlerOutput<Input, Function>;
    Input input{};
    call.read_input(fields.list, &input);
    if constexpr (std::is_void_v<Output>) {
      invoke_handler(function, input, call);
    } else if constexpr (std::is_convertible_v<Output, std::string_view>) {
      call.add_text(invoke_handler(function, input, call));
    } else {
      static_assert(Described<Output> || std::same_as<Output, JsonText>,
                    "A handler returns nothing, a string, or a struct with `static Fields<Self> fields()`.");
      call.add_json(to_json(invoke_handler(function, input, call)));
    }
  };
}

}  // namespace toolhost
