import { Plus, Trash2 } from "lucide-preact";
import { Button, Checkbox, IconButton, TextField } from "../ui";
import type { VariableRules } from "./button";

export type NamedRules = [string, VariableRules];

function Rule({ value: [name, rules], onChange }: { value: NamedRules; onChange: (value?: NamedRules) => void }) {
  const change = (changed: VariableRules) => onChange([name, { ...rules, ...changed }]);
  const text = (key: "description" | "default" | "pattern" | "from_secret") => ({
    value: rules[key] ?? "",
    onChange: (value: string) => change({ [key]: value || undefined }),
  });
  return (
    <div class="buttons-fields buttons-rule" role="group" aria-label={`Rules for ${name || "a variable"}`}>
      <TextField label="Variable" mono required value={name} onChange={(renamed) => onChange([renamed, rules])} />
      <TextField label="What to fill in" {...text("description")} />
      <TextField label="Default" {...text("default")} />
      <TextField
        label="Choices, one a line"
        rows={1}
        value={rules.choices?.join("\n") ?? ""}
        onChange={(lines) => change({ choices: lines ? lines.split("\n") : undefined })}
      />
      <TextField label="Pattern" mono {...text("pattern")} />
      <TextField label="From the stored secret" mono {...text("from_secret")} />
      <div class="row buttons-whole">
        <div class="grow">
          {!rules.default && !rules.from_secret && (
            <Checkbox
              label="Allow a blank value"
              value={rules.default === ""}
              onChange={(on) => change({ default: on ? "" : undefined })}
            />
          )}
          <Checkbox label="Mask its value" value={rules.secret ?? false} onChange={(on) => change({ secret: on })} />
          {(rules.secret || rules.from_secret) && (
            <Checkbox
              label="Let it be a program's argument, which any user can read in ps"
              value={rules.show_in_ps ?? false}
              onChange={(on) => change({ show_in_ps: on || undefined })}
            />
          )}
        </div>
        <IconButton icon={Trash2} label="Remove these rules" small onClick={() => onChange()} />
      </div>
    </div>
  );
}

export function RulesEditor({ value, onChange }: { value: NamedRules[]; onChange: (value: NamedRules[]) => void }) {
  return (
    <>
      {value.map((entry, index) => (
        <Rule
          key={index}
          value={entry}
          onChange={(changed) => onChange(value.toSpliced(index, 1, ...(changed ? [changed] : [])))}
        />
      ))}
      <div class="row">
        <Button small icon={Plus} onClick={() => onChange([...value, ["", {}]])}>
          Add rules
        </Button>
        <span class="hint">A variable without rules is asked for at each run.</span>
      </div>
    </>
  );
}

/** As the tools take them. A text area's last line break is no choice. */
export const rulesOf = (entries: NamedRules[]): Record<string, VariableRules> =>
  Object.fromEntries(
    entries.map(([name, rules]) => [
      name.trim(),
      { ...rules, choices: rules.choices?.filter((choice, at, all) => choice || at < all.length - 1) },
    ]),
  );
