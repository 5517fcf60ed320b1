#include "core/mcp/work.hpp"

#include <algorithm>

#include "core/base/workers.hpp"
#include "core/calls/approval_card.hpp"
#include "core/mcp/content.hpp"
#include "core/mcp/lists.hpp"
#include "core/mcp/stateless.hpp"

namespace toolhost::mcp {
namespace {

std::string_view required_string(Json params, std::string_view key) {
  const Json value = params[key];
  if (!value.is_string()) throw RpcError(kInvalidParams, cat("The params need \"", key, "\", a string."));
  return value.text();
}

/// What a prompt, resource or completion request runs, and with which input. No entry: nothing to complete with.
FoundResource target_of(const Setup& setup, const Request& request) {
  const Json params = request.params;
  if (request.method == "prompts/get") {
    const Json arguments = params["arguments"];
    return {&require_prompt(setup, request, required_string(params, "name")), arguments.is_null() ? Json() : arguments};
  }
  if (request.method == "resources/read") {
    FoundResource found = find_resource(setup, *request.caller, required_string(params, "uri"));
    if (found.entry == nullptr) throw resource_not_found(request, params["uri"].text());
    return found;
  }
  const Json reference = params["ref"];
  const Entry* subject = reference["type"].string() == "ref/prompt"
                             ? &require_prompt(setup, request, required_string(reference, "name"))
                             : setup.registry.find(Kind::resource, required_string(reference, "uri"));
  if (subject == nullptr || !is_visible(setup.config->policy, *request.caller, *subject)) return {};
  const Json context = params["context"]["arguments"];
  return {setup.registry.find(Kind::completion, completion_name(subject->offer->plugin, subject->declared().name)),
          json_object({{"argument", required_string(params["argument"], "name")},
                       {"value", params["argument"]["value"].string()},
                       {"context", context.is_object() ? JsonText(context) : json_object()}})};
}

}  // namespace

Work::Work(Host& host, Ledger& ledger, std::shared_ptr<Request> request)
    : Trip(host, origin_),
      ledger_(ledger),
      first_(std::move(request)),
      origin_{first_->caller.get(), &conversation_},
      conversation_(first_, origin_.cancellation) {}

bool Work::start(Host& host, Ledger& ledger, const Setup& setup, const std::shared_ptr<Request>& request) {
  const std::string_view method = request->method;
  const bool is_tool = method == "tools/call";
  if (!is_tool && method != "prompts/get" && method != "resources/read" && method != "completion/complete")
    return false;
  const Resumption resumption = request->stateless ? open_state(*request) : Resumption();
  if (!resumption.parked.empty()) return resume(ledger, resumption.parked, request);

  // The ledger owns the work until it has arrived.
  const auto begin = [&] { return ledger.add(std::make_shared<Work>(host, ledger, request)); };
  if (is_tool) {
    const std::string_view name = required_string(request->params, "name");
    Work* work = begin();
    work->input = request->params["arguments"];
    if (resumption.approval.empty()) {
      work->call_tool(setup, name);
    } else {
      run_on_worker([work, name, id = resumption.approval] {
        work->take_approval(id);
        work->call_tool(*work->host_.setup(), name);
      });
    }
  } else if (const FoundResource target = target_of(setup, *request); target.entry != nullptr) {
    JsonDocument input = target.input.parse();
    Work* work = begin();
    work->made_input_ = std::move(input);
    work->input = work->made_input_.root();
    work->fetch(setup, *target.entry);
  } else {
    request->respond(json_object({{"completion", completion_of({})}}));
  }
  return true;
}

bool Work::resume(const Ledger& ledger, const std::string& ticket, const std::shared_ptr<Request>& retry) {
  if (std::ranges::any_of(ledger.all(), [&](const auto& work) { return work->conversation_.resume(ticket, retry); }))
    return true;
  throw RpcError(kInvalidParams,
                 "requestState has been used already, or its call has ended. Send the call again without it.");
}

void Work::take_approval(const std::string& id) {
  const Json given = first_->params["inputResponses"][kApprovalKey];
  if (!given || !first_->caller->access.can_approve) return;
  if (store_elicited_answer(host_.state.approvals, id, given, first_->caller->id) == ElicitationOutcome::no_decision)
    conversation_.skip_approval();
}

std::shared_ptr<Request> Work::request() const {
  const auto current = conversation_.request();
  return current ? current : first_;
}

Places::Claim Work::claim() const {
  // On stdio there is one client, whatever names it gives itself.
  const Caller& caller = *first_->caller;
  return {caller.interface == Interface::stdio ? std::string_view() : caller.id, first_->message().text().size()};
}

void Work::cancel(const RpcError* error) {
  if (error != nullptr) request()->fail(*error);
  request()->drop();
  origin_.cancellation.cancel();
}

void Work::arrived() {
  if (Request* last = conversation_.last_request()) {
    try {
      answer(*last);
    } catch (const RpcError& error) {
      last->fail(error);
    } catch (const std::exception& error) {
      last->fail({kInternalError, error.what()});
    }
  }
  ledger_.remove(*this);
}

void Work::answer(Request& last) {
  if (reply.failed && conversation_.explain_failure(last)) return;
  if (last.method != "tools/call") return answer_fetch(last);
  const Revision revision = last.terms.revision;
  if (fault == Fault::unknown_tool || (fault == Fault::bad_arguments && !has_argument_errors(revision))) {
    throw RpcError(kInvalidParams, reply.text());
  }
  last.respond_with(reply.packed.size(), [&](std::string& out) { append_tool_result(out, reply, revision); });
}

void Work::answer_fetch(Request& last) {
  if (reply.failed) throw RpcError(fault == Fault::bad_arguments ? kInvalidParams : kInternalError, reply.text());
  const Declaration& declared = offer().declared;
  if (declared.kind == Kind::prompt) {
    last.respond(json_object({{"description", unless_empty(declared.description)},
                              {"messages", prompt_messages(reply, last.terms.revision)}}));
  } else if (declared.kind == Kind::resource) {
    const std::string_view uri = last.params["uri"].text();
    if (reply.packed.empty()) throw resource_not_found(last, uri);
    last.respond(json_object({{"contents", resource_contents(reply, uri, declared)}}).add_all(cache_hints(last)));
  } else {
    last.respond(json_object({{"completion", completion_of(reply)}}));
  }
}

}  // namespace toolhost::mcp
