// Walks through folders that outlast their call. All start together, since a call's time is 50 seconds.
import assert from "node:assert/strict";
import { chmodSync, readdirSync, readlinkSync, rmSync, truncateSync } from "node:fs";
import test from "node:test";
import { Debian, enterRig, noDebian } from "./support/debian.js";
import { makeHome } from "./support/home.js";
import { HostTools } from "./support/host.js";
import { connect } from "./support/peer.js";
import { until } from "./support/wait.js";

enterRig();

/** In /srv/slow, the real program starts only once the gate is gone. */
const GATED = `#!/bin/sh
while [ "$PWD" = /srv/slow ] && [ -e /srv/gate ]; do sleep 0.5; done
exec "/usr/bin/\${0##*/}" "$@"
`;

/** All that a job prints, once it has ended well. */
async function outputOf({ peer }, { process_id, note }) {
  assert.match(note, /no answer yet/);
  const read = async () => JSON.parse(await peer.text("read", { process_id }));
  const ended = await until(async () => {
    const job = await read();
    return job.exit_code !== undefined && job;
  });
  assert.equal(ended.exit_code, 0);
  return ended.logs.replace(/^.*\n/, "").trimEnd(); // Without its heading.
}

function hasOpen(pid, file) {
  try {
    return readdirSync(`/proc/${pid}/fd`).some((fd) => readlinkSync(`/proc/${pid}/fd/${fd}`) === file);
  } catch {
    return false; // One was closed meanwhile.
  }
}

/** A search by toolhost's own threads, halted in a file that is too long to finish. */
async function haltedSearch(t) {
  const home = makeHome(t);
  home.configure({ plugins: { host: {} }, roots: [home.path("tree")], tools: { listing: "all" } });
  const long = home.write("tree/long", "text\n".repeat(100_000));
  truncateSync(long, 1e12);
  home.write("tree/note", "one\nneedle\n");
  // A grep that ends before toolhost has looked at its job gives its answer at once.
  const grep = `#!/bin/sh\nwhile [ "$1" = -rnIZ ] && [ -e "$HOME/gate" ]; do sleep 0.1; done\nexec /usr/bin/grep "$@"\n`;
  chmodSync(home.write("bin/grep", grep), 0o755);
  home.env.PATH = `${home.path("bin")}:${home.env.PATH}`;
  const gate = home.write("gate", "");
  const host = new HostTools(await connect(home));
  const { child } = host.peer.server;
  const reply = host.call("search_files", { path: home.path("tree"), text: "needle" });
  await until(() => hasOpen(child.pid, long));
  child.kill("SIGSTOP");
  home.defer(() => child.kill("SIGCONT"));
  return async () => {
    child.kill("SIGCONT");
    const job = await reply;
    rmSync(gate);
    return outputOf(host, job);
  };
}

test("a slow walk goes on as a job, which prints its answer", { skip: noDebian }, async (t) => {
  const debian = new Debian(makeHome(t));
  await debian.setUp();
  await debian.sh(
    `mkdir -p /srv/slow/sub; printf 'one\\nneedle\\n' | tee /srv/slow/a.log > /srv/slow/sub/b.log; touch /srv/gate
     cd /usr/local/bin; cat > find; chmod 755 find; cp find grep; cp find du`,
    GATED,
  );
  const here = await debian.connect("keeper", { stdio: { role: "viewer" } });
  const there = await debian.connect("keeper", { machine: "server", stdio: { role: "operator" } });
  const resumeSearch = await haltedSearch(t);

  const found = /^f\t11\t644\troot\t\d+\t\.\/a.log\nf\t.*\t\.\/sub\/b.log$/;
  const walks = [
    [here, "find_files", { name: "*.log" }, found],
    [there, "find_files", { name: "*.log" }, found],
    [here, "find_largest", { by: "files" }, /^4\t\.\n2\t\.\/sub\n/],
    [there, "search_files", { text: "needle", name: "b*" }, /^\.\/sub\/b.log:2$/], // It has a stored secret.
  ];
  const replies = await Promise.all(walks.map(([host, name, args]) => host.call(name, { path: "/srv/slow", ...args })));
  await debian.sh("rm /srv/gate");
  for (const [i, [host, name, , expected]] of walks.entries()) {
    assert.match(await outputOf(host, replies[i]), expected, name);
  }
  assert.equal(await resumeSearch(), "./note:2:needle");
});
