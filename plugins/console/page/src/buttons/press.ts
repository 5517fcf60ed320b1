// What a click on a button leads to.
import { signal } from "@preact/signals";
import { callTool, can, hasRole, ToolError } from "../api";
import { showNewTerminal } from "../terminal/open";
import { confirm, toast } from "../ui";
import { modeOf, type SavedButton, type VariableRules } from "./button";

export interface Outcome {
  machine?: string;
  success: boolean;
  exit_code?: number;
  stdout: string;
  stderr: string;
  duration_ms: number;
  timed_out?: boolean;
  process_id?: string;
  note?: string;
  results?: Outcome[];
}

export type WantedVariable = VariableRules & { name: string; saved_values?: string[] };

interface Refusal {
  requires_confirmation?: boolean;
  command?: string;
  variables?: WantedVariable[];
}

/** The dialog that is open. The editor of a new button has no id. */
export const opened = signal<{ id?: string; view: "details" | "run" | "edit" } | null>(null);

export const showButton = ({ id }: SavedButton): void => void (opened.value = { id, view: "details" });

export const mayRun = (button: SavedButton): boolean =>
  can("execute_button") && (modeOf(button) !== "terminal" || hasRole("admin"));

/** What execute_button says that it still needs. Any other failure is thrown again. */
export function refusalIn(error: unknown): Refusal {
  if (error instanceof ToolError && error.message.startsWith("{")) return JSON.parse(error.message) as Refusal;
  throw error;
}

/** Runs it. One in terminal mode opens there, and has no outcome. */
export async function execute(
  button: SavedButton,
  choices: object = {},
  stopSignal?: AbortSignal,
): Promise<Outcome | undefined> {
  const terminal = modeOf(button) === "terminal" || undefined;
  const call = (confirmed?: true) =>
    callTool<Outcome>(
      "execute_button",
      { id: button.id, terminal, confirmed, ...choices },
      { stopSignal, title: button.name },
    );
  const outcome = await call().catch(async (error: unknown) => {
    const { requires_confirmation, command, variables } = refusalIn(error);
    if (variables) throw new ToolError(variables.map(({ name }) => `${name} is required.`).join(" "));
    if (!requires_confirmation) throw error;
    return (await confirm({ title: `Run ${button.name}?`, command, action: "Run" })) ? call(true) : undefined;
  });
  if (!terminal || !outcome?.process_id) return outcome;
  opened.value = null;
  showNewTerminal(outcome.process_id);
}

export function verdictOf({ success, exit_code, timed_out, process_id }: Outcome): string {
  if (success) return "Done";
  if (timed_out) return "Timed out";
  if (exit_code !== undefined) return `Exit ${exit_code}`;
  return process_id ? "Goes on as a job" : "Not finished";
}

export function announce({ name }: SavedButton, outcome: Outcome): void {
  toast(`${name}: ${verdictOf(outcome).toLowerCase()}`, outcome.exit_code || outcome.timed_out ? "bad" : "good");
}

/** Runs a button that needs no choice, and shows any other. True if it has run without a dialog. */
export async function press(button: SavedButton): Promise<boolean> {
  const needsChoice = button.command.includes("{{") || button.machine_ids.length > 1;
  const needsDetails = needsChoice || !button.mcp_executable || !mayRun(button);
  if (needsDetails || modeOf(button) === "output") {
    opened.value = { id: button.id, view: needsDetails ? "details" : "run" };
    return false;
  }
  const outcome = await execute(button);
  if (outcome) announce(button, outcome);
  return outcome !== undefined;
}
