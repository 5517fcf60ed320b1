// Ways to damage or replace the state, and what a server says about it.
import { execFileSync } from "node:child_process";
import { copyFileSync, renameSync, rmSync, truncateSync } from "node:fs";
import path from "node:path";
import { post } from "./http.js";

export const getStatePath = (home, name) => path.join(home.stateDir, name);

export async function getHealth(server) {
  const response = await fetch(new URL("/healthz", server.url));
  return { code: response.status, ...(await response.json()) };
}

/** The HTTP status of a ping in the session of `peer`. */
export const getPingStatus = async (peer) => (await post(peer.server.url, peer.message("ping"), peer.headers())).status;

/** Copies the state directory, while no process has it open, for `stateReplacements`. */
export const copyStateDirectory = (home) => execFileSync("cp", ["-a", home.stateDir, home.path("state-copy")]);

const replaceFile = (name) => (home) => renameSync(home.path(`state-copy/${name}`), getStatePath(home, name));
const overwriteFile = (name) => (home) => copyFileSync(home.path(`state-copy/${name}`), getStatePath(home, name));
const deleteFile = (name) => (home) => rmSync(getStatePath(home, name));
const truncateFile = (name) => (home) => truncateSync(getStatePath(home, name));

export const stateReplacements = {
  "the directory is replaced": (home) => {
    renameSync(home.stateDir, home.path("state-old"));
    renameSync(home.path("state-copy"), home.stateDir);
  },
  "the directory is deleted": (home) => rmSync(home.stateDir, { recursive: true }),
  "the directory's parent is renamed": (home) => renameSync(path.dirname(home.stateDir), home.path("parent-old")),
  "changes is replaced": replaceFile("changes"),
  "changes is overwritten": overwriteFile("changes"),
  "changes is truncated": truncateFile("changes"),
  "changes is deleted": deleteFile("changes"),
  "toolhost.db is replaced": replaceFile("toolhost.db"),
  "toolhost.db is overwritten": overwriteFile("toolhost.db"),
  "toolhost.db is truncated": truncateFile("toolhost.db"),
  "toolhost.db is deleted": deleteFile("toolhost.db"),
  "toolhost.db-wal is deleted": deleteFile("toolhost.db-wal"),
};
