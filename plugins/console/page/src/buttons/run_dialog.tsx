import { Pencil, Pin, PinOff, ShieldOff } from "lucide-preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { callTool, can, dashboard, hasRole, isAbort, messageOf, useQuery } from "../api";
import {
  Button,
  Command,
  Dialog,
  IconButton,
  machineChoices,
  Notice,
  Select,
  Summary,
  TextField,
  toast,
  toastError,
  useMachines,
} from "../ui";
import { modeOf, type SavedButton } from "./button";
import { Outcomes } from "./outcome";
import { announce, execute, mayRun, opened, refusalIn, type Outcome, type WantedVariable } from "./press";
import { useProfiles } from "./profiles";
import { SuggestField } from "./suggest_field";

/** A dry run names those that need a value. The button's rules add those that have a default. */
async function variablesOf(button: SavedButton, machine: string, signal: AbortSignal): Promise<WantedVariable[]> {
  if (!button.command.includes("{{") || !mayRun(button)) return [];
  const missing = await callTool("execute_button", { id: button.id, machine, dry_run: true }, { signal }).then(
    () => [],
    (error: unknown) => refusalIn(error).variables ?? [],
  );
  const rules = Object.entries(button.variables ?? {}).map(([name, rule]) => ({ name, ...rule }));
  const preset = rules.filter((rule) => rule.default !== undefined && !rule.from_secret);
  const placeOf = ({ name }: WantedVariable) => button.command.indexOf(`${name}}}`);
  return [...missing, ...preset].sort((a, b) => placeOf(a) - placeOf(b));
}

function VariableField({
  variable,
  ...control
}: {
  variable: WantedVariable;
  value: string;
  onChange: (value: string) => void;
}) {
  const field = { label: variable.name, hint: variable.description, ...control };
  if (variable.choices) return <Select options={variable.choices} {...field} />;
  if (variable.secret) return <TextField type="password" {...field} />;
  return <SuggestField suggestions={variable.saved_values} {...field} />;
}

function Manage({ button }: { button: SavedButton }) {
  const pins = dashboard.value.pinned_buttons;
  const others = pins.filter((pin) => pin !== button.id);
  const isPinned = others.length < pins.length;
  const pin = () => callTool("set_dashboard", { pinned_buttons: isPinned ? others : [...pins, button.id] });
  const revoke = () => callTool("grant_buttons", { id: button.id, revoke: true });
  return (
    <div class="row apart buttons-manage">
      {can("update_button") && (
        <IconButton icon={Pencil} label="Edit" onClick={() => (opened.value = { id: button.id, view: "edit" })} />
      )}
      {can("set_dashboard") && (
        <IconButton icon={isPinned ? PinOff : Pin} label={isPinned ? "Unpin" : "Pin to the overview"} onClick={pin} />
      )}
      {can("grant_buttons") && button.mcp_executable && (
        <IconButton icon={ShieldOff} label="Revoke the grant" onClick={revoke} />
      )}
    </div>
  );
}

export async function grant(which: { id: string } | { pack_id: string }): Promise<void> {
  toast((await callTool<{ note?: string }>("grant_buttons", which)).note ?? "Granted");
}

/** A run goes on when its dialog closes, and then ends in a toast. */
function useRun(button: SavedButton) {
  const [state, setState] = useState<{ running?: AbortController; outcome?: Outcome; error?: string }>({});
  const isShown = useRef(true);
  useEffect(() => () => void (isShown.current = false), []);

  async function run(choices?: object): Promise<void> {
    if (state.running) return;
    const running = new AbortController();
    setState({ running });
    try {
      const outcome = await execute(button, choices, running.signal);
      setState({ outcome });
      if (outcome && !isShown.current) announce(button, outcome);
    } catch (error) {
      setState({ error: isAbort(error) ? undefined : messageOf(error) });
      if (!isShown.current) toastError(error);
    }
  }
  return { ...state, run };
}

export function RunDialog({ button, atOnce, onClose }: { button: SavedButton; atOnce: boolean; onClose: () => void }) {
  const places = machineChoices(useMachines().data);
  const profile = useProfiles().data?.find(({ id }) => id === button.profile_id);
  const targets = (button.machine_ids.length > 0 ? button.machine_ids : [""]).map((id) => ({
    value: id || "local",
    label: places.find(({ value }) => value === id)?.label ?? id,
  }));
  const firstTarget = targets[0]?.value ?? "";
  const [machine, setMachine] = useState(firstTarget);
  const [typed, setTyped] = useState<Record<string, string>>({});
  const inputs = [button.command, button.variables, firstTarget];
  const wanted = useQuery((signal) => variablesOf(button, firstTarget, signal), inputs, { on: [] });
  const { running, outcome, error, run } = useRun(button);
  useEffect(() => void (atOnce && run()), []);

  const valueOf = ({ name, choices, ...rules }: WantedVariable) =>
    (Object.hasOwn(typed, name) ? typed[name] : rules.default) ?? choices?.[0] ?? "";
  const given = wanted.data?.filter((variable) => valueOf(variable) !== variable.default) ?? [];
  const variables = Object.fromEntries(given.map((variable) => [variable.name, valueOf(variable)]));
  // Without empty members, so that the server recognises a duplicate of a run that a tile started.
  const choices = {
    machine: targets.length > 1 ? machine : undefined,
    variables: given.length > 0 ? variables : undefined,
  };
  const inTerminal = modeOf(button) === "terminal";
  const canRun = mayRun(button) && button.mcp_executable;
  const facts = {
    "Runs on": targets.map(({ label }) => label).join(", "),
    Profile: profile?.name,
    User: (profile ?? button).run_as_user,
    Pack: button.source_pack,
    Tool: button.tool_name && `button_${button.tool_name}`,
    Confirmation: button.confirm_before_run && "Each run",
  };

  return (
    <Dialog
      wide
      title={button.name}
      actions={(can("update_button") || can("set_dashboard")) && <Manage button={button} />}
      closeLabel="Done"
      submitLabel={inTerminal ? "Open terminal" : outcome ? "Run again" : "Run"}
      onSubmit={canRun ? () => wanted.data && run(choices) : undefined}
      onClose={onClose}
    >
      {button.tooltip && <p class="muted">{button.tooltip}</p>}
      <Command text={button.command} />
      <Summary facts={facts} />
      {!button.mcp_executable && (
        <Notice
          tone="warn"
          action={
            hasRole("admin") &&
            can("grant_buttons") && (
              <Button small onClick={() => grant({ id: button.id })}>
                Grant
              </Button>
            )
          }
        >
          This button does not run until an admin grants it, for people and clients alike.
        </Notice>
      )}
      {inTerminal && !hasRole("admin") && <Notice>It opens in a terminal, which is for admins.</Notice>}
      {canRun && (targets.length > 1 || Boolean(wanted.data?.length)) && (
        <div class="buttons-fields">
          {targets.length > 1 && (
            <Select
              label="Target"
              options={inTerminal ? targets : [...targets, { value: "all", label: "All of them" }]}
              value={machine}
              onChange={setMachine}
            />
          )}
          {wanted.data?.map((variable) => (
            <VariableField
              key={variable.name}
              variable={variable}
              value={valueOf(variable)}
              onChange={(value) => setTyped({ ...typed, [variable.name]: value })}
            />
          ))}
        </div>
      )}
      {(error ?? wanted.error) && <Notice tone="bad">{error ?? wanted.error}</Notice>}
      {running && (
        <Notice
          tone="accent"
          action={
            <Button small onClick={() => running.abort()}>
              Stop
            </Button>
          }
        >
          Running…
        </Notice>
      )}
      <div class="stack buttons-outcomes" aria-live="polite">
        {outcome && <Outcomes outcome={outcome} />}
      </div>
    </Dialog>
  );
}
