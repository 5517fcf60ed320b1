// The basics of the containers plugin on a real Podman.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { engineClient, enterRig, runScript } from "./support/engine.js";
import { testBasics } from "./support/engine_basics.js";

const skip = enterRig("with-podman");

describe("on Podman", { skip, concurrency: 2 }, testBasics);

// On its own, so that no container comes or goes while the disk is measured.
test("a container that Podman would delete is not restarted, and disk usage names containers", { skip }, async (t) => {
  const peer = await engineClient(t);
  await runScript("fleeting", "sleep 600", "--rm", "--network=none");
  assert.match(await peer.failure("restart_container", { container: "fleeting" }), /--rm, so Podman may delete it/);
  const { largest } = (await peer.json("container_disk_usage")).containers;
  assert.ok(largest.length > 0 && largest.every(({ name }) => name), JSON.stringify(largest));
});
