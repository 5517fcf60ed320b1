#include <filesystem>
#include <toolhost/audit.hpp>

#include "remote/shell.hpp"
#include "tools/tools.hpp"
#include "tools/verdict.hpp"
#include "transport/system.hpp"

namespace toolhost::ssh {
namespace {

struct HostKeyInput {
  std::string machine;
  std::string fingerprint;
};

std::string fingerprint_of(const HostKeyInput& in) {
  constexpr size_t kSize = 50;
  std::string fingerprint(trim(in.fingerprint));
  if (fingerprint.starts_with("SHA256:") && fingerprint.size() == kSize) return fingerprint;
  throw Error(R"(fingerprint: expected "SHA256:" and 43 characters, as test_machine shows it.)");
}

Verdict trust(Context& context, const HostKeyInput& in, const Call& call) {
  namespace fs = std::filesystem;
  const fs::path folder = fs::absolute(expand_home(context.settings.known_hosts)).parent_path();
  std::error_code ignored;  // ssh will say that it cannot write there.
  if (fs::create_directories(folder, ignored)) fs::permissions(folder, fs::perms::owner_all, ignored);

  const std::string fingerprint = fingerprint_of(in);
  const auto known = [&] { return read_or_empty(expand_home(context.settings.known_hosts)); };
  const std::string before = known();
  Verdict verdict = test_machine(context, in.machine, fingerprint, call);
  if (verdict.ok || known() != before) return verdict;
  throw Error(cat(fingerprint, " was not recorded. ", verdict.problem.value_or("")));
}

}  // namespace

Verdict test_machine(Context& context, const std::string& machine, const std::string& fingerprint, const Call& call) {
  const std::shared_ptr<const Roster> roster = context.book.roster();
  const Record& record = roster->get(machine);
  Verdict verdict{.machine = record.name, .address = context.address(*roster, record)};
  try {
    Endpoint endpoint = context.endpoint(*roster, record);
    endpoint.trusted_fingerprint = fingerprint;
    const std::unique_ptr<Connection> connection = connect(endpoint, call.cancel_fd());
    verdict.route = connection->is_openssh() ? "openssh" : "libssh2";
    const Deadline deadline = Deadline::in(std::chrono::seconds(endpoint.connect_seconds), call.cancel_fd());
    Shell shell(*connection, record.os, deadline);
    shell.finish(deadline);
    verdict.shell = shell.dialect() == Dialect::posix ? "posix" : "powershell";
    verdict.ok = true;
  } catch (const Failure& failure) {
    verdict.failed_step = failure.step;
    verdict.problem = failure.what();
    if (!failure.fingerprint.empty()) verdict.fingerprint = failure.fingerprint;
  } catch (const Lost& lost) {
    verdict.failed_step = Step::shell;
    verdict.problem = cat(lost.what(), " Check that the account's start-up files wait for nothing.");
  }
  return verdict;
}

void declare_test_and_trust(Plugin& plugin, Context& context) {
  plugin
      .tool("test_machine",
            "Connects to an SSH machine and says which step fails, if any (name, port, host_key, login, shell), and "
            "what to do about it. For a machine that is new, it gives the fingerprint of the host key.",
            arg(&HostKeyInput::machine, "machine", "The machine's name or id"))
      .title("Test a machine")
      .read_only()
      .role(Role::operator_)  // It logs in with the owner's keys.
      .rank(kEverydayRank)
      .run([&context](const HostKeyInput& in, Call& call) {
        Verdict verdict = test_machine(context, in.machine, "", call);
        if (!verdict.ok) set_work_result(call, {.outcome = WorkOutcome::failed, .note = verdict.problem.value_or("")});
        return verdict;
      });

  plugin
      .tool("trust_host_key",
            "Asks a person to trust a machine's unknown host key, records it, and tests the machine. It never replaces "
            "a key that has changed.",
            arg(&HostKeyInput::machine, "machine", "The machine's name or id"),
            arg(&HostKeyInput::fingerprint, "fingerprint", "As test_machine or an error gave it: SHA256:..."))
      .title("Trust a host key")
      .destructive()
      .rank(kEverydayRank)
      .preview([&context](const HostKeyInput& in) {
        const std::shared_ptr<const Roster> roster = context.book.roster();
        return Preview{.command = "Trust the host key " + fingerprint_of(in),
                       .target = context.target(*roster, roster->get(in.machine)),
                       .details = cat("fingerprint: ", fingerprint_of(in),
                                      "\nCompare it with what the machine, or its jump host, prints for: "
                                      "ssh-keygen -lf /etc/ssh/ssh_host_ed25519_key.pub"),
                       .needs_person = true};
      })
      .run([&context](const HostKeyInput& in, Call& call) { return trust(context, in, call); });
}

}  // namespace toolhost::ssh
