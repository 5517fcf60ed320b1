// health_report: what needs attention, from all areas.
#include <algorithm>

#include "areas.hpp"
#include "metrics/sample.hpp"

namespace toolhost::host {
namespace {

constexpr double kTight = 90;
constexpr double kFull = 98;
constexpr double kHotCelsius = 85;
constexpr size_t kMostFindings = 60;

enum class Severity : uint8_t { critical, warning };
constexpr auto enum_names(Severity /*tag*/) { return std::array{"critical", "warning"}; }

struct Finding {
  Severity severity = Severity::warning;
  std::string problem, next;

  static Fields<Finding> fields() {
    return {arg(&Finding::severity, "severity", "How urgent it is"), arg(&Finding::problem, "problem", "What is wrong"),
            arg(&Finding::next, "next", "The tools to use next")};
  }
};

struct Report {
  bool healthy = true;
  std::vector<Finding> findings;
  std::map<std::string, std::string> unchecked;

  void add(bool critical, std::string problem, std::string next) {
    findings.push_back({critical ? Severity::critical : Severity::warning, std::move(problem), std::move(next)});
  }

  static Fields<Report> fields() {
    return {arg(&Report::healthy, "healthy", "Whether the checks that ran found nothing"),
            arg(&Report::findings, "findings", "Up to 60, the most urgent first"),
            arg(&Report::unchecked, "unchecked", "Each check that could not run, and why")};
  }
};

void check_metrics(const Metrics& now, Report& report) {
  const auto whole = [](double value) { return static_cast<int64_t>(value); };
  for (const DiskUse& disk : now.disks) {
    if (disk.used_percent >= kTight) {
      report.add(disk.used_percent >= kFull,
                 cat(disk.mount, " is ", whole(disk.used_percent), "% full, with ", size_in_words(disk.free), " free."),
                 "find_largest, then delete_file with permanent");
    }
    if (disk.inodes_percent >= kTight) {
      report.add(disk.inodes_percent >= kFull,
                 cat(disk.mount, " has used ", whole(disk.inodes_percent), "% of its inodes."),
                 "find_largest by files");
    }
  }
  if (now.memory_percent >= kTight) {
    report.add(now.memory_percent >= kFull, cat("Memory is ", whole(now.memory_percent), "% in use."),
               "list_top_processes by memory");
  }
  if (now.load[1] > 2 * static_cast<double>(now.cores)) {
    report.add(false, cat("The load is ", whole(now.load[1]), " on ", now.cores, " cores."), "list_top_processes");
  }
  if (!now.temperatures.empty() && now.temperatures[0].celsius >= kHotCelsius) {
    report.add(false, cat(now.temperatures[0].sensor, " is at ", whole(now.temperatures[0].celsius), " °C."),
               "list_top_processes");
  }
}

void check_services(const Target& target, Report& report) {
  constexpr const char* kNext = "get_service_status and read_journal, then restart_service";
  const Words failed = failed_units(target);
  for (const std::string& unit : failed) report.add(true, unit + " has failed.", kNext);
  for (const std::string& unit : restarting_services(target)) {
    if (!has(failed, unit)) report.add(true, unit + " keeps restarting.", kNext);
  }
}

void check_updates(const Target& target, Report& report) {
  const size_t count = pending_security_updates(target);
  if (count > 0) report.add(false, cat("Security updates pending: ", count, '.'), "list_updates, then apply_updates");
  if (reboot_needed(target)) report.add(false, "Updates wait for a reboot.", "reboot_machine");
}

void check_smart(const Target& target, Report& report) {
  for (const DriveHealth& drive : smart_health(target)) {
    if (!drive.passed) report.unchecked["smart " + drive.device] = drive.note.value_or("It gives no verdict.");
    if (!drive.problems) continue;
    report.add(drive.passed == false, cat(drive.device, ": ", join(*drive.problems, "; "), '.'),
               "get_smart_health; back the disk up");
  }
}

Report health_report(const OnMachine& /*in*/, const Target& target) {
  Report report;
  check_metrics(measure(target, target.memory()), report);
  for (const auto& [name, check] :
       {std::pair("services", &check_services), {"updates", &check_updates}, {"smart", &check_smart}}) {
    try {
      check(target, report);
    } catch (const Error& error) {
      report.unchecked[name] = abridge(error.what(), 500);
    }
  }
  std::ranges::stable_sort(report.findings, {}, &Finding::severity);
  report.findings.resize(std::min(report.findings.size(), kMostFindings));
  report.healthy = report.findings.empty();
  return report;
}

}  // namespace

void declare_health(const Tools& tools) {
  tools.look({"health_report",
              "Says what needs attention on a machine: a disk that is full or low on space, memory, load, heat, "
              "services that have failed or keep restarting, security "
              "updates, a pending reboot and failing drives. Start here.",
              Role::viewer, 48},
             health_report);
}

}  // namespace toolhost::host
