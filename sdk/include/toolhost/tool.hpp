#pragma once

#include <string_view>
#include <toolhost/access.hpp>
#include <toolhost/offer.hpp>
#include <utility>

namespace toolhost {

/// A tool while it is being declared; run() ends the declaration. A tool that names no effect is
/// destructive, and so for admins, behind an approval.
template <class Input>
class [[nodiscard]] ToolBuilder {
 public:
  ToolBuilder(const th_host* host, std::string_view name, std::string_view description, Fields<Input> fields)
      : host_(host),
        declaration_(json_object({{"name", name}, {"description", description}, {"input_schema", fields.schema()}})),
        fields_(std::move(fields)) {}

  /// Changes nothing. For viewers, unless role() says otherwise.
  ToolBuilder& read_only() { return declare("effect", to_json(Effect::read)); }
  /// Changes something that can be changed back. For operators, unless role() says otherwise.
  ToolBuilder& mutates() { return declare("effect", to_json(Effect::mutate)); }
  /// Can lose data, or amounts to a shell. For admins, unless role() says otherwise.
  ToolBuilder& destructive() { return declare("effect", to_json(Effect::destructive)); }
  ToolBuilder& role(Role least) { return declare("role", to_json(least)); }

  ToolBuilder& title(std::string_view text) { return declare("title", text); }
  /// When there are too many tools to list, the higher ranks are listed. The default is 0.
  ToolBuilder& rank(int value) { return declare("rank", value); }
  /// Promises never to wait, which spares each call a change of thread.
  ToolBuilder& non_blocking() { return declare("non_blocking", true); }
  /// Lifts the limit of 30,000 characters on the result.
  ToolBuilder& unlimited_result() { return declare("max_result_characters", 0); }
  /// Adds an operator's tool that mutates to what a new token may call, which is otherwise viewers' reads.
  ToolBuilder& recommended() { return declare("recommended", true); }
  /// Lets every caller call it, listed or not, because it keeps each to the work that they started.
  ToolBuilder& own_work() { return declare("own_work", true); }

  /// `function` takes what run()'s takes, changes nothing, and returns a Preview.
  template <class Function>
  ToolBuilder& preview(Function function) {
    static_assert(std::same_as<HandlerOutput<Input, Function>, Preview>, "A preview returns a Preview.");
    preview_ = typed_handler(fields_, std::move(function));
    return *this;
  }

  /// `function` takes (const Input&) or (const Input&, Call&), and may run on several threads at once.
  /// It returns a string, a struct with fields(), or nothing. To fail, it throws Error.
  template <class Function>
  void run(Function function) {
    using Output = HandlerOutput<Input, Function>;
    if constexpr (Described<Output>) declaration_.add("output_schema", Codec<Output>::schema());
    make_offer(host_, TH_KIND_TOOL, declaration_, typed_handler(fields_, std::move(function)), preview_);
  }

 private:
  ToolBuilder& declare(std::string_view key, const JsonText& value) {
    declaration_.add(key, value);
    return *this;
  }

  const th_host* host_;
  JsonText declaration_;
  Fields<Input> fields_;
  HandlerFunction preview_;
};

}  // namespace toolhost
