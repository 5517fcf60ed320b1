import { CircleStop, CloudDownload, Pause, Play, RotateCw, Trash2, Undo2 } from "lucide-preact";
import { callTool, can } from "../api";
import { navigate } from "../router";
import { Button, IconButton, toast, type Icon } from "../ui";
import { link, type Container } from "./container";

interface Action {
  title: string;
  icon: Icon;
  tool: string;
  args?: object;
  /** A row of a list has it too. */
  inRow?: boolean;
}

export function containerActions({ state }: Container): Action[] {
  const remove = { title: "Remove", icon: Trash2, tool: "remove_container" };
  const stop = { title: "Stop", icon: CircleStop, tool: "stop_container", inRow: true };
  if (state === "paused")
    return [{ title: "Resume", icon: Play, tool: "pause_container", args: { paused: false }, inRow: true }, stop];
  if (state !== "running" && state !== "restarting")
    return [
      { title: "Start", icon: Play, tool: "start_container", inRow: true },
      { ...remove, inRow: true },
    ];
  return [
    { title: "Restart", icon: RotateCw, tool: "restart_container", inRow: true },
    { title: "Pause", icon: Pause, tool: "pause_container" },
    stop,
  ];
}

export function stackActions(stack: {
  running: number;
  containers: number;
  swarm?: boolean;
  isOurs?: boolean;
  hasEarlier?: boolean;
}): Action[] {
  const actions: (Action | false | undefined)[] = [
    !stack.swarm &&
      stack.running < stack.containers && { title: "Start", icon: Play, tool: "start_stack", inRow: true },
    !stack.swarm && stack.running > 0 && { title: "Stop", icon: CircleStop, tool: "stop_stack", inRow: true },
    stack.isOurs && { title: "Update images", icon: CloudDownload, tool: "update_stack", args: { pull: true } },
    stack.hasEarlier && { title: "Roll back", icon: Undo2, tool: "rollback_stack" },
    { title: "Remove", icon: Trash2, tool: "remove_stack" },
  ];
  return actions.flatMap((action) => action || []);
}

interface ActionsProps {
  kind: "container" | "stack";
  name: string;
  machine: string;
  actions: Action[];
  inRow?: boolean;
}

/** Those of `actions` that the role allows. Work that goes on as a job leads to its log. */
export function Actions({ kind, name, machine, actions, inRow }: ActionsProps) {
  async function act({ title, tool, args }: Action): Promise<void> {
    const reply = await callTool<{ process_id?: string; removed?: string; volumes_kept?: string[] }>(
      tool,
      {
        [kind]: name,
        machine,
        ...args,
      },
      { title: `${title} ${name}` },
    );
    if (reply.process_id) return navigate("jobs", reply.process_id);
    if (!reply.removed) return;
    toast(`Removed ${name}.${reply.volumes_kept?.length ? " Its volumes are kept." : ""}`);
    location.hash = link(machine, `${kind}s`);
  }
  return (
    <>
      {actions
        .filter((action) => can(action.tool) && (action.inRow || !inRow))
        .map((action) =>
          inRow ? (
            <IconButton
              key={action.title}
              small
              icon={action.icon}
              label={`${action.title} ${name}`}
              onClick={() => act(action)}
            />
          ) : (
            <Button key={action.title} icon={action.icon} onClick={() => act(action)}>
              {action.title}
            </Button>
          ),
        )}
    </>
  );
}
