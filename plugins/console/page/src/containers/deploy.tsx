import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { callTool, can } from "../api";
import { JobLog } from "../jobs/job";
import { Checkbox, Code, Dialog, Notice, TextField, toast } from "../ui";
import { link } from "./container";

interface Plan {
  stack: string;
  action: "deploy" | "update";
  changes: string[];
  reaches_host: string[];
  notes?: string[];
  definition: { services?: Record<string, Service> };
}

interface Service {
  image?: string;
  ports?: string[];
  volumes?: string[];
}

const describe = ([name, { image = "", ports = [], volumes = [] }]: [string, Service]): string =>
  [`${name}: ${image}`, ...ports.map((port) => `port ${port}`), ...volumes.map((mount) => `mount ${mount}`)].join(
    "\n  ",
  );

/** Lines of NAME=value. A name with a dot sets a service's variable, and another fills in ${NAME}. */
function settingsIn(text: string): Record<"env" | "variables", Record<string, string>> {
  const pairs = text
    .split("\n")
    .filter((line) => line.trim())
    .map((line) => {
      const [name = "", ...value] = line.split("=");
      if (value.length === 0) throw new Error(`Settings: "${line}" has no value. Write NAME=value.`);
      return [name.trim(), value.join("=").trim()] as const;
    });
  const those = (dotted: boolean) => Object.fromEntries(pairs.filter(([name]) => name.includes(".") === dotted));
  return { env: those(true), variables: those(false) };
}

function PlanView({ plan }: { plan: Plan }) {
  return (
    <div class="stack" role="group" aria-label="Plan" ref={(shown) => shown?.scrollIntoView({ block: "nearest" })}>
      <h3>The plan for {plan.stack}</h3>
      {plan.reaches_host.length > 0 && (
        <Notice tone="warn">
          It reaches the host:{"\n"}
          {plan.reaches_host.join("\n")}
        </Notice>
      )}
      <Code>
        {Object.entries(plan.definition.services ?? {})
          .map(describe)
          .join("\n")}
      </Code>
      {plan.action === "update" && <Code>{plan.changes.join("\n") || "Nothing changes."}</Code>}
      {plan.notes?.map((note) => (
        <p class="hint" key={note}>
          {note}
        </p>
      ))}
    </div>
  );
}

interface DeployProps {
  title: string;
  machine: string;
  /** From the catalog. Without one, it takes a Compose file. */
  app?: string;
  onClose: () => void;
  children?: ComponentChildren;
}

/** Shows the plan first, and again after any change. */
export function Deploy({ title, machine, app, onClose, children }: DeployProps) {
  const [form, setForm] = useState({ stack: app ?? "", compose: "", settings: "", isPublic: false });
  const [planned, setPlanned] = useState<{ form: object; plan: Plan }>();
  const plan = planned?.form === form ? planned.plan : undefined; // The form may change while a plan is made.
  const verb = plan?.action === "update" ? "Update" : "Deploy";
  const [job, setJob] = useState<{ id: string; failed?: boolean }>();
  const bind = <Key extends keyof typeof form>(key: Key) => ({
    value: form[key],
    onChange: (value: (typeof form)[Key]) => setForm({ ...form, [key]: value }),
  });

  function arrive(): void {
    toast(`Deployed ${plan?.stack}`);
    onClose();
    location.hash = link(machine, "stack", plan?.stack ?? "");
  }

  async function submit(): Promise<void> {
    const source = app ? { apps: [app] } : { compose: form.compose };
    const wish = {
      stack: form.stack,
      machine,
      ...source,
      ...settingsIn(form.settings),
      bind_address: form.isPublic ? "0.0.0.0" : undefined,
    };
    if (!plan) return setPlanned({ form, plan: await callTool<Plan>("plan_stack", wish) });
    const tool = plan.action === "update" ? "update_stack" : app ? "deploy_app" : "deploy_stack";
    const { process_id } = await callTool<{ process_id?: string }>(
      tool,
      { ...wish, wait_seconds: 1 },
      { title: `${verb} ${plan.stack}` },
    );
    if (process_id) setJob({ id: process_id });
    else arrive();
  }

  if (job) {
    return (
      <Dialog
        wide
        title={title}
        onClose={onClose}
        submitLabel="Back to the form"
        onSubmit={job.failed ? () => setJob(undefined) : undefined}
      >
        <Notice tone={job.failed ? "bad" : "accent"}>
          {job.failed
            ? "The deployment has failed. Its log says why."
            : "Deploying. If you close this, it goes on under Jobs."}
        </Notice>
        <JobLog id={job.id} onEnd={(ok) => (ok ? arrive() : setJob({ ...job, failed: true }))} />
      </Dialog>
    );
  }
  const mayDeploy = can("plan_stack", app ? "deploy_app" : "deploy_stack");
  return (
    <Dialog
      wide
      title={title}
      submitLabel={plan ? verb : "Show the plan"}
      onSubmit={mayDeploy ? submit : undefined}
      onClose={onClose}
    >
      {children}
      {mayDeploy && (
        <>
          <TextField label="Stack name" required {...bind("stack")} />
          {!app && <TextField label="Compose file" required mono rows={10} {...bind("compose")} />}
          <TextField
            label="Settings"
            mono
            rows={2}
            hint="One a line: SERVICE.NAME=value sets a service's variable, and NAME=value fills in ${NAME}."
            {...bind("settings")}
          />
          <Checkbox
            label="Open its ports to the network"
            hint={`Otherwise only its own machine can reach them${app ? "" : ", unless the file names an address"}.`}
            {...bind("isPublic")}
          />
        </>
      )}
      {plan && <PlanView plan={plan} />}
    </Dialog>
  );
}
