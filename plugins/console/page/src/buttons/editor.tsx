import { Trash2 } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { callAll, callTool, can, hasRole, useQuery } from "../api";
import { Button, Checkbox, Dialog, Select, TextField, toast } from "../ui";
import { modeOf, type SavedButton } from "./button";
import { useDraft } from "./draft";
import { ColourPicker, IconPicker, TargetPicker } from "./pickers";
import { useProfiles } from "./profiles";
import { RulesEditor, rulesOf } from "./rules";
import { SuggestField } from "./suggest_field";

const modes = [
  { value: "output", label: "Show the output" },
  { value: "silent", label: "Silent" },
  { value: "terminal", label: "Open in a terminal" },
];
const systems = [
  { value: "", label: "Any" },
  { value: "linux", label: "Linux" },
  { value: "macos", label: "macOS" },
  { value: "windows", label: "Windows" },
];

const draftOf = (button?: SavedButton) => ({
  name: button?.name ?? "",
  command: button?.command ?? "",
  category: button?.category ?? "",
  tooltip: button?.tooltip ?? "",
  execution_mode: (button ? modeOf(button) : "output") as string,
  confirm_before_run: button?.confirm_before_run ?? false,
  machine_ids: button?.machine_ids ?? [],
  color: button?.color ?? "",
  icon_name: button?.icon_name ?? "utilities-terminal-symbolic",
  hide_label: button?.hide_label ?? false,
  hide_icon: button?.hide_icon ?? false,
  variables: Object.entries(button?.variables ?? {}),
  profile_id: button?.profile_id ?? "",
  run_as: button?.run_as_user ?? "",
  sudo_password: "",
  timeout: String(button?.timeout || ""),
  os: button?.os ?? "",
  tool_name: button?.tool_name ?? "",
});

const Section = ({ title, children }: { title: string; children: ComponentChildren }) => (
  <details class="buttons-section">
    <summary>{title}</summary>
    <div class="stack">{children}</div>
  </details>
);

/** Without a button, it makes one. */
export function Editor({ button, onClose }: { button?: SavedButton; onClose: () => void }) {
  const { changes, bind } = useDraft(draftOf(button));
  const categories = useQuery((signal) => callAll<string>("list_categories", "categories", {}, { signal }), [], {
    on: [],
  }).data;
  const profiles = useProfiles().data?.map(({ id, name }) => ({ value: id, label: name })) ?? [];

  async function save(): Promise<void> {
    const fields = {
      ...changes,
      variables: changes.variables && rulesOf(changes.variables),
      timeout: changes.timeout === undefined ? undefined : Number(changes.timeout),
      sudo_password: changes.sudo_password || undefined,
    };
    if (Object.keys(changes).length === 0) return onClose();
    const { updated } = await (button
      ? callTool<{ updated?: SavedButton }>("update_button", { id: button.id, ...fields })
      : callTool<{ updated?: undefined }>("create_button", { show_output: true, ...fields }));
    toast(button?.mcp_executable && !updated?.mcp_executable ? "Saved. It needs a new grant to run." : "Saved");
    onClose();
  }

  const remove = () => callTool("delete_button", { id: button?.id }).then(onClose);
  return (
    <Dialog
      wide
      title={button ? `Edit ${button.name}` : "New button"}
      actions={
        button &&
        can("delete_button") && (
          <Button variant="ghost" class="apart" icon={Trash2} onClick={remove}>
            Delete
          </Button>
        )
      }
      onSubmit={save}
      onClose={onClose}
    >
      <div class="buttons-fields">
        <TextField label="Name" required autofocus {...bind("name")} />
        <SuggestField label="Category" suggestions={categories} {...bind("category")} />
      </div>
      <TextField
        label="Command"
        required
        mono
        rows={3}
        hint="{{name}} is a variable, and needs no quotes."
        {...bind("command")}
      />
      <div class="buttons-fields">
        <TextField label="Description" {...bind("tooltip")} />
        <Select label="When it runs" options={modes} {...bind("execution_mode")} />
      </div>
      <TargetPicker {...bind("machine_ids")} />
      <Checkbox label="Ask before each run" {...bind("confirm_before_run")} />
      <div>
        <Section title="Colour and icon">
          <ColourPicker {...bind("color")} />
          <IconPicker {...bind("icon_name")} />
          <div class="row buttons-targets">
            <Checkbox label="Hide the label" {...bind("hide_label")} />
            <Checkbox label="Hide the icon" {...bind("hide_icon")} />
          </div>
        </Section>
        <Section title="Variables">
          <RulesEditor {...bind("variables")} />
        </Section>
        <Section title="User, time-out and tool">
          <div class="buttons-fields">
            <Select label="Profile" options={[{ value: "", label: "None" }, ...profiles]} {...bind("profile_id")} />
            <TextField label="Run as" hint="A profile's user replaces this one." {...bind("run_as")} />
            {hasRole("admin") && (
              <TextField
                label="Sudo password"
                type="password"
                autocomplete="new-password"
                placeholder={button?.has_sudo_password ? "Stored" : ""}
                {...bind("sudo_password")}
              />
            )}
            <TextField label="Time-out in seconds" type="number" placeholder="None" {...bind("timeout")} />
            <Select label="Written for" options={systems} {...bind("os")} />
            <TextField label="Publish as a tool" mono hint="Clients get it as button_NAME." {...bind("tool_name")} />
          </div>
        </Section>
      </div>
    </Dialog>
  );
}
