import { KeyRound, Plus } from "lucide-preact";
import { useState } from "preact/hooks";
import { api, post, useQuery, type Role, type Tool } from "../api";
import {
  Badge,
  Button,
  capitalised,
  Card,
  Checkbox,
  confirm,
  Copyable,
  Dialog,
  Empty,
  formatTime,
  Loaded,
  Notice,
  plural,
  Segmented,
  Select,
  TextField,
} from "../ui";
import { Checklist } from "./checklist";
import { roleChoices } from "./roles";

/** It has a role, or a list of tools, or with neither the recommended ones. */
interface Token {
  name: string;
  created: string;
  role?: Role;
  tools?: string[];
  can_approve: boolean;
}

interface Made {
  name: string;
  token?: string;
}

async function change(request: { change: string; name: string } & Partial<Token>): Promise<Made> {
  return { name: request.name, ...(await post<{ token?: string }>("token", request)) };
}

const kinds = [
  { value: "tools", label: "Chosen tools" },
  { value: "role", label: "A whole role" },
];

/** Without a `token`, it generates one. */
function AccessDialog({ token, tools, onDone }: { token?: Token; tools: Tool[]; onDone: (made?: Made) => void }) {
  const [name, setName] = useState(token?.name ?? "");
  const [kind, setKind] = useState(token?.role ? "role" : "tools");
  const [role, setRole] = useState(token?.role ?? "viewer");
  const [chosen, setChosen] = useState(token?.tools);
  const [canApprove, setCanApprove] = useState(token?.can_approve ?? false);

  async function save(): Promise<void> {
    const access = kind === "role" ? { role } : { tools: chosen };
    onDone(
      await change({ change: token ? "update" : "create", name: name.trim(), can_approve: canApprove, ...access }),
    );
  }

  return (
    <Dialog
      wide
      title={token ? `Access of ${token.name}` : "Generate a token"}
      submitLabel={token ? "Save" : "Generate"}
      onSubmit={save}
      onClose={() => onDone()}
    >
      {!token && (
        <TextField
          label="Name"
          hint="For the audit log, such as laptop or open-webui."
          required
          autofocus
          value={name}
          onChange={setName}
        />
      )}
      <Checkbox
        label="Its client may approve its calls"
        hint="Only for a client that puts each question to a person. An unattended one could answer by itself."
        value={canApprove}
        onChange={setCanApprove}
      />
      <Segmented label="Access" options={kinds} value={kind} onChange={setKind} />
      {kind === "role" ? (
        <Select label="Role" options={roleChoices} value={role} onChange={setRole} />
      ) : (
        <Checklist tools={tools} value={chosen} onChange={setChosen} />
      )}
    </Dialog>
  );
}

function MadeDialog({ made, onClose }: { made: Made; onClose: () => void }) {
  const done = (
    <Button variant="primary" onClick={onClose}>
      Done
    </Button>
  );
  return (
    <Dialog title={`The token of ${made.name}`} actions={done} onClose={onClose}>
      <Notice tone="warn">Copy it now. It is shown only this once.</Notice>
      <Copyable label="Token" text={made.token ?? ""} />
      <Copyable label="Endpoint URL" text={`${location.origin}/mcp`} />
      <p class="hint">
        The client sends it as <code>Authorization: Bearer TOKEN</code>.
      </p>
    </Dialog>
  );
}

function AccessBadge({ token: { role, tools } }: { token: Token }) {
  if (role) return <Badge tone={role === "admin" ? "warn" : "neutral"}>{capitalised(role)}</Badge>;
  return tools ? <Badge tone="accent">Custom: {plural(tools.length, "tool")}</Badge> : <Badge>Recommended</Badge>;
}

function UnavailableTools({ token, tools }: { token: Token; tools: Tool[] }) {
  const names = token.tools?.filter((name) => !tools.some((tool) => tool.name === name)) ?? [];
  if (names.length === 0) return null;
  return (
    <p class="hint">
      <Badge tone="warn">Unavailable</Badge> {names.join(", ")}
    </p>
  );
}

export function Tokens() {
  const query = useQuery((signal) => api<{ tokens: Token[]; tools: Tool[] }>("tokens", { signal }), [], {
    on: ["tokens"],
  });
  const [editing, setEditing] = useState<{ token?: Token }>();
  const [made, setMade] = useState<Made>();

  async function withdraw({ name }: Token, how: "regenerate" | "revoke"): Promise<void> {
    const text = "The present token stops working at once, for every client that uses it.";
    const action = capitalised(how);
    if (await confirm({ title: `${action} ${name}?`, text, action, danger: true }))
      setMade(await change({ change: how, name }));
  }

  function finishEditing(outcome?: Made): void {
    setEditing(undefined);
    setMade(outcome);
  }

  const entry = (token: Token) => (
    <li key={token.name}>
      <div class="grow">
        <strong>{token.name}</strong> <AccessBadge token={token} />{" "}
        {token.can_approve && <Badge tone="warn">Can approve</Badge>}
        <p class="hint">Made {formatTime(token.created)}</p>
        <UnavailableTools token={token} tools={query.data?.tools ?? []} />
      </div>
      <div class="row">
        <Button small onClick={() => setEditing({ token })}>
          Edit access
        </Button>
        <Button small onClick={() => withdraw(token, "regenerate")}>
          Regenerate
        </Button>
        <Button small onClick={() => withdraw(token, "revoke")}>
          Revoke
        </Button>
      </div>
    </li>
  );
  const add = (
    <Button variant="primary" icon={Plus} onClick={() => setEditing({})}>
      Generate token
    </Button>
  );
  return (
    <>
      <Card
        title="Tokens"
        description="For clients that connect over HTTP. No token opens this console."
        actions={add}
        flush
      >
        <Loaded query={query}>
          {({ tokens }) =>
            tokens.length > 0 ? (
              <ul class="entries">{tokens.map(entry)}</ul>
            ) : (
              <Empty icon={KeyRound} title="No tokens yet">
                Give each client its own, with only the tools that it needs.
              </Empty>
            )
          }
        </Loaded>
      </Card>
      {editing && query.data && <AccessDialog token={editing.token} tools={query.data.tools} onDone={finishEditing} />}
      {made?.token && <MadeDialog made={made} onClose={() => setMade(undefined)} />}
    </>
  );
}
