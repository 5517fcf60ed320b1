// Declares the two kinds of tool: those that look, and those that make a plan and carry it out.
#pragma once

#include <functional>
#include <toolhost/atomic_file.hpp>
#include <type_traits>

#include "system/page.hpp"
#include "system/target.hpp"

namespace toolhost::host {

inline constexpr const char* kJobNote = "It goes on as a job. Follow it with `read` and this process_id.";

/// The result of every tool that changes something.
struct Done {
  std::string action{};
  std::optional<std::string> output{};
  std::optional<std::string> process_id{};
  std::optional<std::string> trash_id{};
  std::optional<std::string> note{};

  void add_note(std::string_view more);
  static Fields<Done> fields();
};

/// What a call would change. Making one changes nothing, so the preview and the run come from the same code.
struct Plan {
  std::vector<Command> steps{};
  std::string action{};  // In words. Without it, the steps speak for themselves.
  std::string details{};
  bool destructive = false;  // These two raise what the tool declares.
  bool for_admins = false;
  bool writes_code = false;  // See guard_code().
  std::string note{};
  std::function<void(Done&)> then{};  // Runs after the steps, unless one of them goes on as a job.
};

struct Spec {
  const char* name;
  const char* description;
  Role role = Role::viewer;
  int rank = 0;        // 50 for the tools that Udon has too, and less for the others.
  bool edits = false;  // It reads a file and writes it back, so such calls take turns on a machine.
};

/// `input` is the call's arguments.
Preview preview_of(const Plan& plan, const Target& target, const JsonText& input);
/// Refuses a plan that differs from the one that was let through.
Done carry_out(const Plan& plan, const Target& target, const JsonText& input);

class Tools {
 public:
  template <class In>
  using Arguments = std::type_identity_t<Fields<In>>;
  template <class In>
  using Planner = Plan (*)(const In&, const Target&);

  Tools(Plugin& owner, Context& shared) : plugin(owner), context(shared) {}

  template <class In, Described Out>
  void look(const Spec& spec, Out (*run)(const In&, const Target&), Arguments<In> fields = {}) const {
    add_common(fields);
    start(spec, fields).read_only().run([&shared = context, run](const In& in, Call& call) {
      const Target target(shared, in.machine, &call);
      return run_with_recovery(target, [&] { return run(in, target); });
    });
  }

  template <class In>
  void change(const Spec& spec, Planner<In> plan, Arguments<In> fields = {}) const {
    act(spec, Effect::mutate, plan, fields);
  }

  template <class In>
  void destroy(Spec spec, Planner<In> plan, Arguments<In> fields = {}) const {
    spec.role = Role::admin;
    act(spec, Effect::destructive, plan, fields);
  }

  Plugin& plugin;
  Context& context;

 private:
  /// Adds advice to an error, and repeats `work` if another process changed a file under it. carry_out() refuses a new
  /// plan that differs from the previewed one.
  template <class Work>
  static auto run_with_recovery(const Target& target, Work work) {
    constexpr int kMaxAttempts = 4;
    for (int attempt = 1;; ++attempt) {
      try {
        return work();
      } catch (const WriteConflict& conflict) {
        if (conflict.cause != WriteConflict::Cause::modified || attempt == kMaxAttempts) throw;
      } catch (const Error& error) {
        throw target.advised(error);
      }
    }
  }

  template <class In>
  static void add_common(Fields<In>& fields) {
    if constexpr (std::derived_from<In, Paged>) {
      fields.add(arg<In, int>(&In::limit, "limit", "The most to return").range(1, 1000).optional());
      fields.add(arg<In, std::string>(&In::cursor, "cursor", "The previous reply's next_cursor").optional());
    }
    fields.add(arg<In, std::string>(&In::machine, "machine", "An SSH machine, in place of this one").optional());
  }

  template <class In>
  ToolBuilder<In> start(const Spec& spec, const Fields<In>& fields) const {
    ToolBuilder<In> tool(plugin.host(), spec.name, spec.description, fields);
    tool.role(spec.role).rank(spec.rank);
    return tool;
  }

  template <class In>
  void act(const Spec& spec, Effect effect, Planner<In> plan, Fields<In>& fields) const {
    add_common(fields);
    ToolBuilder<In> tool = start(spec, fields);
    (effect == Effect::mutate ? tool.mutates() : tool.destructive())
        .preview([&shared = context, plan, fields](const In& in, Call& call) {
          const Target target(shared, in.machine, &call);
          return run_with_recovery(
              target, [&] { return preview_of(plan(in, target), target, write_object(fields.list, &in)); });
        })
        .run([&shared = context, plan, fields, edits = spec.edits](const In& in, Call& call) {
          const Target target(shared, in.machine, &call);
          std::unique_lock turn(target.memory().editing, std::defer_lock);
          if (edits) turn.lock();
          return run_with_recovery(target,
                                   [&] { return carry_out(plan(in, target), target, write_object(fields.list, &in)); });
        });
  }
};

}  // namespace toolhost::host
