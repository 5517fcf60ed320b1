// Compares a build with tests/public_surface/, which lists the names that users of a release depend on, one a line.
import assert from "node:assert/strict";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { DatabaseSync } from "node:sqlite";
import { root } from "./home.js";

/**
 * Fails if `names` lacks a line of the snapshot. With TOOLHOST_RECORD_SURFACE=1, as for a release, it first adds `names`
 * to the snapshot; it never removes a line.
 */
export function assertSurfaceKept(snapshotName, names) {
  const file = path.join(root, "tests/public_surface", `${snapshotName}.txt`);
  const readSnapshot = () => readFileSync(file, "utf8").split("\n").filter(Boolean);
  const currentNames = new Set(names);
  if (process.env.TOOLHOST_RECORD_SURFACE === "1") {
    const merged = currentNames.union(new Set(existsSync(file) ? readSnapshot() : []));
    writeFileSync(file, `${[...merged].sort().join("\n")}\n`);
  }
  const releasedNames = readSnapshot();
  assert.notEqual(releasedNames.length, 0, `${file} is empty`);
  const missingNames = releasedNames.filter((name) => !currentNames.has(name));
  assert.deepEqual(missingNames, [], `released names have disappeared: ${missingNames.join(", ")}`);
}

/** Replaces generated identifiers and sequence numbers with "*", and keeps the key on one line. */
const maskIdentifiers = (key) => key.replace(/[0-9a-f][0-9a-f-]{7,}|\b\d+\b/g, "*").replaceAll("\n", "\\n");

/** The path of each key in a JSON value, such as "prefix.revisions[].time". */
export function listKeyPaths(prefix, value) {
  if (Array.isArray(value)) return value.flatMap((item) => listKeyPaths(`${prefix}[]`, item));
  if (value === null || typeof value !== "object") return [];
  return Object.entries(value).flatMap(([key, member]) => {
    const keyPath = `${prefix}.${maskIdentifiers(key)}`;
    return [keyPath, ...listKeyPaths(keyPath, member)];
  });
}

/** The rows that `query` selects from the home's store. */
export function queryStore(home, query) {
  using database = new DatabaseSync(path.join(home.stateDir, "toolhost.db"), { readOnly: true });
  return database.prepare(query).all();
}

/** The key paths of every document in the home's store. */
export function listDocumentKeys(home) {
  return queryStore(home, "SELECT plugin, key, value FROM documents").flatMap(({ plugin, key, value }) => {
    const document = `document ${plugin || "core"} ${maskIdentifiers(key)}`;
    return [document, ...listKeyPaths(`${document} `, JSON.parse(value))];
  });
}
