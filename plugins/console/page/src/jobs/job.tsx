// What every page needs to know and show of a job.
import { callAll, callTool, useQuery, type Query } from "../api";
import { Badge, capitalised } from "../ui";
import type { Line } from "./lines";
import { LogView } from "./log_view";

export interface Job {
  name: string;
  command: string;
  status: "starting" | "running" | "stopping" | "restarting" | "stopped" | "errored";
  started_at: string;
  uptime_seconds: number;
  restarts: number;
  cpu_usage: number;
  memory_mb: number;
  exit_code?: number;
  signal?: string;
  ports?: number[];
  machine?: string;
  pty?: boolean;
  started_by?: string;
  note?: string;
}

export const isOver = ({ status }: Pick<Job, "status">): boolean => status === "stopped" || status === "errored";
export const isOwnTerminal = (job: Job): boolean => job.pty === true && !job.started_by;
/** NaN for one that never started. */
export const startOf = (job: Job): number => Date.parse(job.started_at.replace(" UTC", "Z").replace(" ", "T"));

/** Those that run, and then the others; the newest first. */
export async function loadJobs(signal?: AbortSignal): Promise<Job[]> {
  const jobs = await callAll<Job>("list", "processes", {}, { signal });
  return jobs.sort((a, b) => Number(isOver(a)) - Number(isOver(b)) || startOf(b) - startOf(a));
}

export const useJobs = (): Query<Job[]> => useQuery(loadJobs, [], { on: ["audit"], everyMs: 2000 });

export function JobStatus({ job }: { job: Job }) {
  if (job.status === "errored") return <Badge tone="bad">{job.exit_code ? `Exit ${job.exit_code}` : "Failed"}</Badge>;
  if (job.status === "stopped") return <Badge>{job.exit_code === 0 ? "Done" : "Stopped"}</Badge>;
  return (
    <Badge tone={job.status === "running" ? "good" : "warn"} dot>
      {capitalised(job.status)}
    </Badge>
  );
}

interface Output extends Pick<Job, "status" | "exit_code"> {
  process_id: string;
  logs: string;
  cursor: string;
  truncated?: boolean;
  skipped_bytes?: number;
}

/** `read` gives stdout and then stderr, each under a heading and with a marker line at each gap. */
function piecesOf({ process_id, logs, skipped_bytes }: Output): Line[] {
  const [out = "", ...errors] = logs.split(`==> ${process_id} stderr <==\n`);
  return [
    { text: skipped_bytes && !logs ? `[${skipped_bytes} bytes are missing here]\n` : "", isError: true },
    { text: out.slice(out.indexOf("\n") + 1), isError: false },
    { text: errors.join(""), isError: true },
  ];
}

export function JobLog({ id, revision, onEnd }: { id: string; revision?: unknown; onEnd?: (ok: boolean) => void }) {
  async function read(cursor: string | undefined, signal: AbortSignal) {
    const query = { process_id: id, cursor, lines: 1e6, wait_seconds: cursor ? 20 : 0 };
    const output = await callTool<Output>("read", query, { signal });
    const over = isOver(output);
    if (over) onEnd?.(output.exit_code === 0);
    return { pieces: piecesOf(output), cursor: output.cursor, truncated: output.truncated ?? false, over };
  }
  return <LogView key={id} name={id} read={read} restMs={50} revision={revision} />;
}
