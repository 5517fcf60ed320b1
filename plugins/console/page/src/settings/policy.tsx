import { Plus } from "lucide-preact";
import { useState } from "preact/hooks";
import type { ApprovalPolicy } from "../api";
import { StandingApprovals } from "../approvals/standing";
import {
  Badge,
  Button,
  capitalised,
  Card,
  confirm,
  Dialog,
  Loaded,
  Segmented,
  Select,
  Switch,
  TextField,
  type Tone,
} from "../ui";
import { Locked, settingIn, store, storeOrTell, useSetup, type Setup } from "./stored";

function MasterSwitch({ setup }: { setup: Setup }) {
  const paused = settingIn(setup, "policy.paused");
  const control = (
    <>
      <Locked setting={paused} />
      <Switch
        label="Accept tool calls"
        hideLabel
        disabled={paused?.locked}
        value={!paused?.value}
        onChange={(on) => storeOrTell("policy.paused", !on)}
      />
    </>
  );
  const state = paused?.value
    ? "Off. Clients see no tools, and all their calls are refused. So are the console’s."
    : "On. Turning it off hides all tools from every client, and refuses their calls at once.";
  return <Card title="Master switch" description={state} actions={control} />;
}

const policies: { value: ApprovalPolicy; label: string; means: string }[] = [
  { value: "always", label: "Every change", means: "Every call that changes something asks a person." },
  {
    value: "destructive",
    label: "Destructive",
    means: "Calls that can lose data, or amount to a shell, ask a person.",
  },
  { value: "never", label: "Never", means: "Calls run without asking, unless a rule or the tool itself demands it." },
];

async function choosePolicy(policy: ApprovalPolicy): Promise<void> {
  const text = "A client with the admin role could then run any command, and delete anything, without asking you.";
  if (policy === "never" && !(await confirm({ title: "Never ask?", text, action: "Never ask", danger: true }))) return;
  storeOrTell("policy.approval", policy);
}

function WhenToAsk({ setup }: { setup: Setup }) {
  const approval = settingIn(setup, "policy.approval");
  const chosen = approval?.value as ApprovalPolicy;
  const control = (
    <>
      <Locked setting={approval} />
      <Segmented
        label="Approval policy"
        options={policies}
        disabled={approval?.locked}
        value={chosen}
        onChange={choosePolicy}
      />
    </>
  );
  return (
    <Card
      title="Approval policy"
      description={policies.find(({ value }) => value === chosen)?.means}
      actions={control}
    />
  );
}

const rulePrefix = "policy.tools.";
const ruleTones: Record<string, Tone> = { ask: "warn", allow: "good", deny: "bad" };
const ruleChoices = [
  { value: "ask", label: "Ask every time" },
  { value: "allow", label: "Allow without asking" },
  { value: "deny", label: "Deny, and hide the tool" },
];

function NewRule({ onClose }: { onClose: () => void }) {
  const [tool, setTool] = useState("");
  const [rule, setRule] = useState("ask");
  return (
    <Dialog
      title="Add a rule"
      submitLabel="Add"
      onSubmit={() => store(rulePrefix + tool.trim(), rule).then(onClose)}
      onClose={onClose}
    >
      <TextField
        label="Tool"
        hint="A name, or a pattern such as delete_*"
        mono
        required
        autofocus
        value={tool}
        onChange={setTool}
      />
      <Select label="Rule" options={ruleChoices} value={rule} onChange={setRule} />
    </Dialog>
  );
}

function Rules({ setup }: { setup: Setup }) {
  const [adding, setAdding] = useState(false);
  const rules = setup.settings.filter(({ key }) => key.startsWith(rulePrefix));
  const add = (
    <Button icon={Plus} onClick={() => setAdding(true)}>
      Add rule
    </Button>
  );
  return (
    <>
      <Card title="Rules" description="Exceptions to the policy, for single tools." actions={add} flush>
        {rules.length > 0 && (
          <ul class="entries">
            {rules.map((rule) => (
              <li key={rule.key}>
                <div class="grow">
                  <span class="mono">{rule.key.slice(rulePrefix.length)}</span>
                  {rule.warning && <p class="hint">{rule.warning}</p>}
                </div>
                {rule.warning && <Badge tone="bad">No effect</Badge>}
                <Badge tone={rule.warning ? "neutral" : ruleTones[String(rule.value)]}>
                  {capitalised(String(rule.value))}
                </Badge>
                <Locked setting={rule} />
                {!rule.locked && (
                  <Button small onClick={() => store(rule.key)}>
                    Remove
                  </Button>
                )}
              </li>
            ))}
          </ul>
        )}
      </Card>
      {adding && <NewRule onClose={() => setAdding(false)} />}
    </>
  );
}

export function Policy() {
  return (
    <Loaded query={useSetup()}>
      {(setup) => (
        <>
          <MasterSwitch setup={setup} />
          <WhenToAsk setup={setup} />
          <Rules setup={setup} />
          <StandingApprovals />
        </>
      )}
    </Loaded>
  );
}
