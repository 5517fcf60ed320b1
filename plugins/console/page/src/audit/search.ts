import { api } from "../api";

/** The result of one machine of a group, or of a job. */
export interface AuditPart {
  target?: string;
  outcome: string;
  exit_code?: number;
  duration_ms?: number;
  note?: string;
}

export interface AuditRow {
  id: number;
  time: string;
  caller: string;
  tool: string;
  target?: string;
  outcome: string;
  exit_code?: number;
  duration_ms?: number;
  approval_id?: string;
  approver?: string;
  approval_scope?: string;
  parts?: AuditPart[];
  command?: string;
  arguments?: unknown;
  note?: string;
}

export interface AuditPage {
  rows: AuditRow[];
  /** Asks for the older rows, if there may be any. */
  before?: number;
}

export const noFilter = { text: "", caller: "", tool: "", target: "", outcome: "", hours: "" };
export type Filter = typeof noFilter;

const rowsOnPage = 50;

function queryFor({ text, caller, tool, target, outcome, hours }: Filter): object {
  const anywhere = (part: string) => part.trim() && `*${part.trim().toLowerCase()}*`;
  const since_ms = hours ? Date.now() - Number(hours) * 3_600_000 : undefined;
  return {
    text: text.trim(),
    caller: anywhere(caller),
    tool: anywhere(tool),
    target: target.trim(),
    outcome,
    since_ms,
  };
}

/** The server looks at a bounded stretch of the log at a time, so a full page can take several requests. */
export async function searchAudit(filter: Filter, before: number | undefined, signal: AbortSignal): Promise<AuditPage> {
  const rows: AuditRow[] = [];
  do {
    const body = { ...queryFor(filter), before, limit: rowsOnPage - rows.length };
    const found = await api<AuditPage>("audit", { body, signal });
    rows.push(...found.rows);
    before = found.before;
  } while (before && rows.length < rowsOnPage);
  return { rows, before };
}

/** Every row that matches. */
export async function exportAudit(filter: Filter): Promise<Blob> {
  const query = queryFor(filter);
  const parts = ["\ufeff"]; // Without this mark, Excel does not read UTF-8.
  let before: number | undefined;
  do {
    const page = await api<{ csv: string; before?: number }>("audit-csv", { body: { ...query, before, limit: 200 } });
    parts.push(page.csv);
    before = page.before;
  } while (before);
  return new Blob(parts, { type: "text/csv" });
}
