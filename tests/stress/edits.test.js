// Several processes change one file at once. Each acknowledged edit and each appended line must be in it afterwards.
import assert from "node:assert/strict";
import { appendFileSync, readdirSync } from "node:fs";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { makeFileTarget, readText } from "../support/host_targets.js";
import { textOf } from "../support/peer.js";
import { noSshd, startSshd } from "../support/sshd.js";
import { dice, sized, times } from "./support.js";

const sshd = await startSshd();
after(() => sshd?.stop());

const SEPARATOR = "-\n".repeat(4);

/** Each server edits `editCount` lines of its own. Returns the new text of those that were acknowledged. */
async function runEdits(servers, path, editCount) {
  const acknowledged = [];
  const editOwnLines = async ({ peer, machine }, serverIndex) => {
    for (let index = 0; index < editCount; index++) {
      const key = `key-${serverIndex}-${index}`;
      const result = await peer.call("edit_file", { machine, path, old_text: `${key}=old`, new_text: `${key}=new` });
      if (result.isError) assert.match(textOf(result), /another process|just changed/);
      else acknowledged.push(`${key}=new`);
    }
  };
  await Promise.all(servers.map(editOwnLines));
  return acknowledged;
}

/** `targets` gives each server's state directory. The file is in the first one's root. */
async function checkRace(t, targets, editCount, { withAppender = false } = {}) {
  const keys = targets.flatMap((_, serverIndex) => times(editCount, (index) => `key-${serverIndex}-${index}`));
  const path = targets[0].createFile("shared", keys.map((key) => `${key}=old\n${SEPARATOR}`).join(""));
  const servers = await Promise.all(targets.map((target) => target.startServer()));

  const appended = [];
  let isEditing = true;
  // Pauses on both sides of the 250 ms for which an edit waits after another program's write.
  const appendLines = async (random) => {
    while (withAppender && isEditing) {
      appended.push(`appended-${appended.length}`);
      appendFileSync(path, `${appended.at(-1)}\n`);
      await sleep(random.pick([0, 1, 5, 250 + random.below(250)]));
    }
  };
  const edits = runEdits(servers, path, editCount).finally(() => (isEditing = false));
  const [acknowledged] = await Promise.all([edits, appendLines(dice(t.name))]);

  const lines = readText(path).split("\n");
  assert.deepEqual(lines.filter((line) => line.endsWith("=new")).sort(), acknowledged.sort());
  assert.deepEqual(lines.filter((line) => line.startsWith("appended")).sort(), appended.sort());
  assert.deepEqual(readdirSync(targets[0].directory), ["shared"]);
  if (!withAppender) assert.ok(acknowledged.length >= keys.length / 4, "an edit is refused only for another's");
  t.diagnostic(`${acknowledged.length} of ${keys.length} edits acknowledged; ${appended.length} lines appended`);
}

for (const [title, server, skip] of [
  ["on this machine", undefined, false],
  ["over SSH", sshd, noSshd],
]) {
  test(`two servers edit one file ${title}`, { skip }, (t) => {
    const target = makeFileTarget(t, server);
    return checkRace(t, [target, target], sized(50, 500));
  });

  test(`two servers edit one file ${title}, while a program appends to it`, { skip }, (t) => {
    const target = makeFileTarget(t, server);
    return checkRace(t, [target, target], sized(8, 100), { withAppender: true });
  });
}

test("one server edits a file directly and another over SSH, with no state in common", { skip: noSshd }, (t) => {
  const remote = makeFileTarget(t, sshd);
  return checkRace(t, [remote, makeFileTarget(t, undefined, { directory: remote.directory })], sized(20, 200));
});
