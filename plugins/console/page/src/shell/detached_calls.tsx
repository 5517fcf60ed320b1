// Tool calls that outlived their request, because the page was reloaded or left, or the connection was lost.
import { useEffect, useState } from "preact/hooks";
import {
  adoptedCalls,
  api,
  disconnectCount,
  isOwnCall,
  post,
  stopCall,
  textOf,
  useQuery,
  type ToolResult,
} from "../api";
import { href } from "../router";
import { Button, Code, Notice, type Tone } from "../ui";

interface DetachedCall {
  tag: string;
  title: string;
  disconnected: boolean;
  /** Absent while the call is in flight. */
  result?: ToolResult;
}

/** The fields that tools which run a command or start a job have in common. */
interface CommandResult {
  success?: boolean;
  exit_code?: number;
  timed_out?: boolean;
  process_id?: string;
  stdout?: string;
  stderr?: string;
  results?: unknown[];
}

const pollIntervalMs = 1000;

function describeStatus(result: ToolResult, command: CommandResult): [Tone, string] {
  if (result.isError) return ["bad", "failed"];
  if (command.timed_out) return ["bad", "timed out"];
  if (command.exit_code) return ["bad", `exit ${command.exit_code}`];
  if (command.process_id && command.exit_code === undefined) return ["accent", "continues as a job"];
  return command.success === false ? ["warn", "has not succeeded on every machine"] : ["good", "done"];
}

function FinishedCall({ title, result, onDismiss }: { title: string; result: ToolResult; onDismiss: () => unknown }) {
  const command = (result.structuredContent ?? {}) as CommandResult;
  const [tone, status] = describeStatus(result, command);
  const hasStreams = command.stdout !== undefined && !command.results;
  const output = hasStreams ? `${command.stdout}${command.stderr ?? ""}` : textOf(result);
  const dismiss = (
    <Button small label={`Dismiss ${title}`} onClick={onDismiss}>
      Dismiss
    </Button>
  );
  return (
    <Notice tone={tone} action={dismiss}>
      {title}: {status}. {command.process_id && <a href={href("jobs", command.process_id)}>Open the job</a>}
      {output && (
        <details>
          <summary>Output</summary>
          <Code>{output}</Code>
        </details>
      )}
    </Notice>
  );
}

export function DetachedCalls() {
  const [isPolling, setPolling] = useState(false);
  const { data, reload } = useQuery((signal) => api<DetachedCall[]>("calls", { signal }), [disconnectCount.value], {
    on: ["audit"],
    everyMs: isPolling ? pollIntervalMs : undefined,
    keep: true,
  });
  const calls = data?.filter(({ disconnected }) => disconnected) ?? [];
  useEffect(() => {
    // The server may not yet have noticed that a call's request has ended.
    setPolling(data?.some(({ tag, result }) => !result && !isOwnCall(tag)) ?? false);
    adoptedCalls.value = calls.filter(({ result }) => !result).map(({ tag }) => ({ tag, rejected: false }));
  }, [data]);

  return (
    <>
      {calls.map(({ tag, title, result }) =>
        result ? (
          <FinishedCall
            key={tag}
            title={title}
            result={result}
            onDismiss={() => post("dismiss-call", { tag }).then(reload)}
          />
        ) : (
          <Notice
            key={tag}
            tone="accent"
            action={
              <Button small label={`Stop ${title}`} onClick={() => stopCall(tag).then(reload)}>
                Stop
              </Button>
            }
          >
            {title} is still running.
          </Notice>
        ),
      )}
    </>
  );
}
