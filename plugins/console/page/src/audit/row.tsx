import { Badge, capitalised, Code, Dialog, Facts, formatDuration, Visible, type Tone } from "../ui";
import type { AuditPart, AuditRow } from "./search";

export const outcomes: Record<string, Tone> = {
  ok: "good",
  failed: "bad",
  timed_out: "bad",
  killed: "warn",
  interrupted: "warn",
  refused: "bad",
  invalid: "warn",
  cancelled: "neutral",
  started: "accent",
  waiting: "warn",
  approved: "accent",
  rejected: "bad",
  expired: "warn",
  revoked: "neutral",
};

export const outcomeName = (outcome: string): string =>
  outcome === "ok" ? "OK" : capitalised(outcome.replace("_", " "));

export function Outcome({ row: { outcome, exit_code } }: { row: AuditPart }) {
  // In rows of store format 1, a command that exited with an error has the outcome "ok".
  const exitedBadly = (outcome === "failed" || outcome === "ok") && exit_code;
  return (
    <Badge dot tone={exitedBadly ? "bad" : outcomes[outcome]}>
      {exitedBadly ? `Exit ${exit_code}` : outcomeName(outcome)}
    </Badge>
  );
}

function PartList({ parts }: { parts: AuditPart[] }) {
  return (
    <>
      {parts.map((part, index) => (
        <p key={index}>
          <Outcome row={part} /> <Visible text={[part.target, part.note].filter(Boolean).join(": ")} />
        </p>
      ))}
    </>
  );
}

export function RowDialog({ row, onClose }: { row: AuditRow; onClose: () => void }) {
  const text = (value?: string) => value && <Visible text={value} />;
  const block = (value?: string) => value && <Code>{text(value)}</Code>;
  return (
    <Dialog title={`Row ${row.id}`} wide onClose={onClose}>
      <div tabIndex={0} class="audit-facts">
        <Facts
          facts={{
            Time: new Date(row.time).toLocaleString([], { dateStyle: "full", timeStyle: "long" }),
            Caller: text(row.caller),
            Tool: text(row.tool),
            Machine: text(row.target),
            Outcome: <Outcome row={row} />,
            Duration: row.duration_ms !== undefined && formatDuration(row.duration_ms),
            Approval: [row.approval_id, row.approval_scope].filter(Boolean).join(", "),
            "Answered by": text(row.approver),
            Parts: row.parts && row.parts.length > 1 && <PartList parts={row.parts} />,
            Note: text(row.note),
            Command: block(row.command),
            Arguments: block(
              typeof row.arguments === "string" ? row.arguments : JSON.stringify(row.arguments, null, 2),
            ),
          }}
        />
      </div>
    </Dialog>
  );
}
