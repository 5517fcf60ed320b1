#include "workflows.hpp"

#include <algorithm>
#include <cctype>
#include <toolhost/prompts.hpp>
#include <toolhost/strings.hpp>

namespace toolhost::assistant {
namespace {

constexpr const char* kWorkflowsDocument = "workflows";
constexpr size_t kMaxWorkflows = 100;

struct Saved {
  std::vector<Workflow> workflows = shipped_workflows();
  static Fields<Saved> fields() { return {arg(&Saved::workflows, "workflows", "")}; }
};

struct PromptInput {
  std::string request;
  static Fields<PromptInput> fields() { return {arg(&PromptInput::request, "request", "What you want").optional()}; }
};

template <class List>
auto find_in(List& workflows, std::string_view id) {
  const auto found = std::ranges::find(workflows, id, &Workflow::id);
  if (found != workflows.end()) return found;
  std::vector<std::string> ids;
  for (const Workflow& workflow : workflows) ids.push_back(workflow.id);
  throw Error(
      cat("There is no workflow \"", abridge(id, 60), "\".", ids.empty() ? "" : " These exist: ", join(ids, ", ")));
}

std::string unused_id(const std::vector<Workflow>& workflows, std::string_view title) {
  std::string words = lower_case(title.substr(0, 36));
  std::ranges::replace_if(words, [](unsigned char letter) { return letter >= 0x80 || std::isalnum(letter) == 0; }, ' ');
  const std::string stem = trim(words).empty() ? "workflow" : join(split(words, " "), "_");
  std::string id = stem;
  for (int number = 2; std::ranges::count(workflows, id, &Workflow::id) > 0; ++number) id = cat(stem, '_', number);
  return id;
}

}  // namespace

Fields<Workflow> Workflow::fields() {
  return {arg(&Workflow::id, "id", "").optional(), arg(&Workflow::title, "title", "").length(1, 60),
          arg(&Workflow::description, "description", "").length(0, 200).optional(),
          arg(&Workflow::instructions, "instructions", "").length(1, 8000)};
}

Workflows::Workflows(Plugin& plugin) : plugin_(plugin), store_(plugin) {
  offer_prompts();
  store_.watch(kWorkflowsDocument, [this] { offer_prompts(); });
}

std::vector<Workflow> Workflows::list() const { return store_.read<Saved>(kWorkflowsDocument).workflows; }

Workflow Workflows::named(std::string_view id) const {
  const std::vector<Workflow> all = list();
  return *find_in(all, id);
}

Workflow Workflows::save(Workflow workflow) const {
  workflow.title = trim(workflow.title);
  workflow.instructions = trim(workflow.instructions);
  if (workflow.title.empty() || workflow.instructions.empty()) throw Error("Give it a name and instructions.");
  const bool is_new = workflow.id.empty();
  store_.update<Saved>(kWorkflowsDocument, [&](Saved& saved) {
    if (!is_new) {
      *find_in(saved.workflows, workflow.id) = workflow;
      return;
    }
    if (saved.workflows.size() >= kMaxWorkflows) throw Error(cat("There are ", kMaxWorkflows, " already. Delete one."));
    workflow.id = unused_id(saved.workflows, workflow.title);
    saved.workflows.push_back(workflow);
  });
  return workflow;
}

void Workflows::remove(std::string_view id) const {
  store_.update<Saved>(kWorkflowsDocument, [&](Saved& saved) { saved.workflows.erase(find_in(saved.workflows, id)); });
}

void Workflows::offer_prompts() {
  const std::lock_guard lock(mutex_);
  const std::map<std::string, Workflow> before = std::exchange(offered_, {});
  for (const Workflow& workflow : list()) {
    offered_[workflow.id] = workflow;
    // Each offer tells every client that the list has changed.
    if (before.contains(workflow.id) && before.at(workflow.id) == workflow) continue;
    const std::string& description = workflow.description.empty() ? workflow.title : workflow.description;
    add_prompt<PromptInput>(plugin_, {.name = workflow.id, .description = description},
                            [text = workflow.instructions](const PromptInput& in) {
                              return in.request.empty() ? text : cat(text, "\n\nThe request: ", in.request);
                            });
  }
  for (const auto& [id, workflow] : before) {
    if (!offered_.contains(id)) withdraw_prompt(plugin_, id);
  }
}

}  // namespace toolhost::assistant
