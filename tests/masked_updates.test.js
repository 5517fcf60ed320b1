// A record that a client has read with a secret masked cannot be written back with the mask.
import assert from "node:assert/strict";
import test from "node:test";
import { makeDeck } from "./support/deck.js";

const SECRET = "hunter2-value";

for (const [kind, field, others] of [
  ["button", "command", {}],
  ["profile", "working_dir", {}],
  ["machine", "icon_name", { host: "127.0.0.1", user: "nobody" }],
]) {
  test(`update_${kind} does not store a mask in place of a secret`, async (t) => {
    const home = makeDeck(t, { policy: { approval: "never" } });
    await home.output(["secret", "set", "database"], { input: SECRET });
    const client = await home.client();
    const { created } = await client.json(`create_${kind}`, { name: "one", [field]: `/srv/${SECRET}`, ...others });
    assert.equal(created[field], "/srv/[masked]");
    const update = (value) => [`update_${kind}`, { id: created.id, [field]: value }];
    assert.match(await client.failure(...update("/opt/[masked]")), /holds a stored secret/);

    await home.output(["secret", "remove", "database"]);
    assert.equal(
      (await client.json(`update_${kind}`, { id: created.id, name: "two" })).updated[field],
      `/srv/${SECRET}`,
    );
    assert.equal((await client.json(...update("/opt/[masked]"))).updated[field], "/opt/[masked]");
  });
}
