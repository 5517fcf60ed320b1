// What the owner sees of approvals and the audit log.
import assert from "node:assert/strict";
import { readdirSync, readFileSync, statSync } from "node:fs";
import path from "node:path";
import { textOf } from "./peer.js";
import { until } from "./wait.js";

/** The audit log's rows, oldest first. */
export async function audit(home) {
  return JSON.parse(await home.output(["audit", "--json", "--limit", "1000"]));
}

/** The JSON of a result which says that a person must approve first. */
export function awaitingApproval(result) {
  assert.equal(result.isError, true, `The call did not wait: ${textOf(result)}`);
  const request = JSON.parse(textOf(result));
  assert.equal(request.requires_confirmation, true);
  return request;
}

/** Sends a call that must wait, and approves it from another process. */
export async function askAndApprove(home, peer, [name, args], ...options) {
  const { approval_id: id } = awaitingApproval(await peer.call(name, args));
  await home.output(["approve", id, ...options]);
  return id;
}

export function filesBelow(folder) {
  const entries = readdirSync(folder).map((name) => path.join(folder, name));
  return entries.flatMap((entry) => (statSync(entry).isDirectory() ? filesBelow(entry) : entry));
}

/** The files of the state folder in which `text` can be read. */
export const stateFilesHolding = (home, text) =>
  filesBelow(home.stateDir).filter((file) => statSync(file).isFile() && readFileSync(file).includes(text));

/** Runs a statement on the store behind toolhost's back, to age a row or to fake another version. */
export function alterStore(home, statement) {
  const script = "import sqlite3, sys; sqlite3.connect(sys.argv[1], timeout=60).executescript(sys.argv[2])";
  return home.output(["-c", script, path.join(home.stateDir, "toolhost.db"), statement], { command: "python3" });
}

/** Runs `approvals --watch`. next() gives the id of each new request that it shows. */
export async function watchApprovals(home) {
  const watcher = home.start(["approvals", "--watch"]);
  await watcher.printed(/watching/i);
  const seen = new Set();
  watcher.next = async () => {
    const id = await until(() => watcher.stdout.match(/\b[0-9a-f]{8}\b/g)?.find((shown) => !seen.has(shown)));
    seen.add(id);
    return id;
  };
  return watcher;
}
