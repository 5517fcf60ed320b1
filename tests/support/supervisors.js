import { globSync, readFileSync } from "node:fs";
import path from "node:path";

/**
 * Sends SIGTERM to the supervisor of each job in a state directory, since jobs can outlive their server.
 * @param {string} stateDirectory
 */
export function stopSupervisors(stateDirectory) {
  for (const recordFile of globSync("plugins/processes/jobs/*/job.json", { cwd: stateDirectory })) {
    try {
      const record = JSON.parse(readFileSync(path.join(stateDirectory, recordFile), "utf8"));
      const [pid, startTicks] = record.supervisor.split("-");
      const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
      // The start time, field 22 in proc(5), excludes another process that has reused the pid.
      const isSameProcess = stat.slice(stat.lastIndexOf(")") + 2).split(" ")[22 - 3] === startTicks;
      if (isSameProcess && stat.includes("(toolhost-superv)")) process.kill(Number(pid), "SIGTERM");
    } catch {
      // The supervisor has exited.
    }
  }
}
