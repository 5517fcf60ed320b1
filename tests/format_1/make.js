// Usage: node make.js
// Makes the sample again, by using toolhost. After the first release it must stay as it is: a new format gets a new one.
import assert from "node:assert/strict";
import { copyFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { makeDeck } from "../support/deck.js";
import { root } from "../support/home.js";
import { populateState, publishSamplePack } from "../support/sample_state.js";

const here = path.dirname(fileURLToPath(import.meta.url));
const cleanups = [];
const owner = { after: (cleanup) => cleanups.push(cleanup) };

try {
  const home = makeDeck(owner);
  const plugins = {
    packs: await publishSamplePack(owner),
    buttons: { allow_execution: true },
    admin: {},
    console: {},
    assistant: {},
  };
  home.configure({ plugins });
  const credentials = await populateState(home);
  await home.output(["audit"]); // The last process to close the store folds its log into it.

  const store = readFileSync(path.join(home.stateDir, "toolhost.db"));
  for (const local of [path.dirname(home.folder), root, `"${hostname()}"`]) assert.ok(!store.includes(local), local);
  rmSync(path.join(here, "state"), { recursive: true, force: true });
  mkdirSync(path.join(here, "state"));
  for (const file of ["toolhost.db", "secret.key"]) {
    copyFileSync(path.join(home.stateDir, file), path.join(here, "state", file));
  }
  writeFileSync(path.join(here, "credentials.json"), `${JSON.stringify(credentials, null, 2)}\n`);
} finally {
  for (const cleanup of cleanups) await cleanup();
}
