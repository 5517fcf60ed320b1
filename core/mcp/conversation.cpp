#include "core/mcp/conversation.hpp"

#include <algorithm>

#include "core/base/crypto.hpp"
#include "core/mcp/session.hpp"
#include "core/mcp/stateless.hpp"

namespace toolhost::mcp {
namespace {

constexpr minutes kPatience{5};

struct QuestionKind {
  std::string_view method;
  std::string_view capability;
  bool ClientAbilities::* ability;
  bool (*is_answer)(Json result);
};

constexpr std::array<QuestionKind, 3> kQuestionKinds{{
    {"elicitation/create", "elicitation", &ClientAbilities::elicitation,
     [](Json result) {
       const std::string_view action = result["action"].string();
       return action == "accept" || action == "decline" || action == "cancel";
     }},
    {"sampling/createMessage", "sampling", &ClientAbilities::sampling,
     [](Json result) { return result["content"].is_object() || result["content"].is_array(); }},
    {"roots/list", "roots", &ClientAbilities::roots, [](Json result) { return result["roots"].is_array(); }},
}};

const QuestionKind& kind_of(Json question) {
  for (const QuestionKind& kind : kQuestionKinds) {
    if (kind.method == question["method"].string()) return kind;
  }
  throw Error("A question's method is elicitation/create, sampling/createMessage or roots/list.");
}

JsonText as_request(Json question) {
  return json_object({{"method", question["method"]}, {"params", question["params"]}});
}

void require_input(Request& request, const JsonText& questions, const Resumption& resumption) {
  request.respond(json_object({{"inputRequests", questions}, {"requestState", seal_state(request, resumption)}}),
                  "input_required");
}

Error unanswered() {
  return Error{"The client did not answer this tool's question. Call it again when the user is there."};
}

}  // namespace

std::shared_ptr<Request> Conversation::request() const {
  const std::lock_guard lock(mutex_);
  return *request_;
}

std::shared_ptr<Request> Conversation::require_request() const {
  auto current = request();
  if (!current) throw unanswered();
  return current;
}

ClientAbilities Conversation::abilities() const {
  const auto current = request();
  return current ? current->terms.abilities : ClientAbilities();
}

void Conversation::progress(double done, std::optional<double> total, std::string_view message) {
  const std::lock_guard lock(mutex_);
  Request* current = request_->get();
  const Json token = current != nullptr ? current->meta["progressToken"] : Json();
  if (!(token.is_string() || token.number()) || done <= last_progress_) return;
  last_progress_ = done;
  const JsonText text = has_audio(current->terms.revision) ? unless_empty(message) : JsonText();
  current->send(
      notification("notifications/progress",
                   json_object({{"progressToken", token}, {"progress", done}, {"total", total}, {"message", text}})));
}

void Conversation::log(std::string_view level, const JsonText& data) {
  const auto severity = enum_named<Severity>(level);
  if (!severity) throw Error(cat('"', level, "\" is not an MCP log level, such as debug, info, warning or error."));
  const auto current = request();
  if (!current) return;
  const auto least = current->stateless ? current->terms.log_level : current->session->terms().log_level;
  if (!least || *severity < *least) return;
  current->send(
      notification("notifications/message", json_object({{"level", level}, {"data", data.absent() ? "" : data}})));
}

JsonText Conversation::ask(Json questions) {
  require_abilities(questions);
  const auto during = require_request();
  JsonText answers = json_object();
  for (const auto& [key, answer] : during->stateless ? ask_by_retry(questions) : ask_now(questions, during)) {
    answers.add(key, answer);
  }
  return answers;
}

void Conversation::require_abilities(Json questions) {
  const ClientAbilities able = require_request()->terms.abilities;
  for (const auto question : questions.members()) {
    const QuestionKind& kind = kind_of(question.value);
    if (able.*kind.ability) continue;
    lacking_ = json_object({{kind.capability, json_object()}});
    throw Error(cat("This tool needs a client that supports ", kind.capability, ", and this one does not declare it."));
  }
}

Conversation::Answers Conversation::ask_now(Json questions, const std::shared_ptr<Request>& during) {
  struct Inbox {
    std::mutex mutex;
    Answers answers;
    Event arrived;
  };
  const auto inbox = std::make_shared<Inbox>();
  std::vector<int64_t> asked;
  for (const auto [key, question] : questions.members()) {
    asked.push_back(during->session->ask(
        *during, as_request(question), [inbox, name = std::string(key), kind = &kind_of(question)](Json result) {
          const std::lock_guard lock(inbox->mutex);
          inbox->answers[name] = kind->is_answer(result) ? JsonText(result) : JsonText();
          inbox->arrived.set();
        }));
  }
  const Clock::time_point deadline = Clock::now() + kPatience;
  Answers answers;
  bool failed = std::ranges::count(asked, 0) > 0;
  while (!failed && answers.size() < asked.size()) {
    failed = wait_readable({cancellation_.fd(), inbox->arrived.fd()}, time_until(deadline)) != inbox->arrived.fd();
    const std::lock_guard lock(inbox->mutex);
    inbox->arrived.clear();
    answers = inbox->answers;
    failed = failed || std::ranges::any_of(answers, [](const auto& answer) { return answer.second.absent(); });
  }
  if (!failed) return answers;
  for (const int64_t id : asked) during->session->take_back(id, *during->channel);
  throw unanswered();
}

Conversation::Answers Conversation::ask_by_retry(Json questions) {
  Answers answers;
  while (true) {
    const auto current = require_request();
    JsonText missing = json_object();
    for (const auto [key, question] : questions.members()) {
      const Json given = current->params["inputResponses"][key];
      if (answers.contains(key)) continue;
      if (kind_of(question).is_answer(given) && used_answers_.emplace(key).second) {
        answers.emplace(key, given);
      } else {
        missing.add(key, as_request(question));
      }
    }
    if (answers.size() == questions.size()) return answers;
    park(missing);
  }
}

void Conversation::park(const JsonText& questions) {
  const auto ended = require_request();
  const Resumption resumption{.approval = {}, .parked = random_hex(16)};
  {
    const std::lock_guard lock(mutex_);
    retry_ = nullptr;
    request_ = &retry_;
    ticket_ = resumption.parked;
    resumed_.emplace();
  }
  used_answers_.clear();
  require_input(*ended, questions, resumption);
  wait_readable({cancellation_.fd(), resumed_->fd()}, kPatience);
  const std::lock_guard lock(mutex_);
  ticket_.clear();
}

bool Conversation::resume(const std::string& ticket, const std::shared_ptr<Request>& retry) {
  const std::lock_guard lock(mutex_);
  if (ticket_ != ticket) return false;
  ticket_.clear();
  retry_ = retry;
  last_progress_.reset();
  resumed_->set();
  return true;
}

Client::Asked Conversation::ask_approval(const std::string& id, const JsonText& question, bool may_retry,
                                         const std::function<void(Json)>& on_answer) {
  const auto current = request();
  if (!current || !current->terms.abilities.elicitation) return Asked::no;
  if (approval_skipped_) return Asked::unanswered;
  if (!current->stateless) {
    open_approval_ = current->session->ask(*current, question, on_answer);
    return open_approval_ != 0 ? Asked::now : Asked::no;
  }
  if (!may_retry) return Asked::no;
  approval_id_ = id;
  approval_question_ = question;
  return Asked::by_retry;
}

void Conversation::drop_approval() {
  if (const auto current = request()) current->session->take_back(open_approval_, *current->channel);
}

bool Conversation::explain_failure(Request& last) const {
  if (!approval_id_.empty()) {
    require_input(last, json_object({{kApprovalKey, approval_question_}}), {.approval = approval_id_, .parked = {}});
  } else if (!lacking_.absent() && last.stateless) {
    last.fail({kMissingCapability, cat("This call needs the client capability ", lacking_.str(), "."), 400,
               json_object({{"requiredCapabilities", lacking_}})});
  } else {
    return false;
  }
  return true;
}

}  // namespace toolhost::mcp
