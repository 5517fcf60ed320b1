// The part of public_surface.test.js that needs a Docker engine.
import test from "node:test";
import { client, engineHome, enterRig, service } from "./support/engine.js";
import { assertSurfaceKept, listDocumentKeys } from "./support/public_surface.js";

const skip = enterRig("with-docker");

test("a stack's record keeps its stored JSON keys", { skip }, async (t) => {
  const home = engineHome(t);
  const compose = JSON.stringify({ services: { app: service("sleep 600") } });
  await (await client(home)).json("deploy_stack", { stack: "sample", compose });
  // The members of `model` are Compose's own.
  const keys = listDocumentKeys(home).filter((name) => !name.includes(".model."));
  const names = keys.map((name) => name.replace(/\/\S+\.sock/, "ENGINE_SOCKET"));
  assertSurfaceKept("stored_stack_keys", names);
});
