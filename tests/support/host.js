// Calls the tools of plugins/host on one machine, and holds each result to its schema.
import assert from "node:assert/strict";
import Ajv2020 from "ajv/dist/2020.js";
import { makeHome } from "./home.js";
import { textOf } from "./peer.js";

const ajv = new Ajv2020();

/** What `toolhost tools` says of each of the plugin's tools, by name. */
export async function toolsOfHost(t) {
  const tools = JSON.parse(await makeHome(t, { plugins: { host: {} } }).output(["tools", "--json"]));
  return new Map(tools.filter(({ plugin }) => plugin === "host").map((tool) => [tool.name, tool]));
}

export class HostTools {
  /** Each tool that has succeeded, through any instance. */
  static succeeded = new Set();

  constructor(peer, machine) {
    this.peer = peer;
    this.machine = machine;
  }

  async call(name, args = {}) {
    const result = await this.peer.call(name, { machine: this.machine, ...args });
    assert.ok(!result.isError, `${name} failed: ${textOf(result)}`);
    assert.deepEqual(JSON.parse(textOf(result)), result.structuredContent);
    this.tools ??= await this.peer.tools();
    const { outputSchema } = this.tools.find((tool) => tool.name === name);
    assert.ok(outputSchema, `${name} has no output schema`);
    assert.ok(ajv.validate(outputSchema, result.structuredContent), `${name}: ${ajv.errorsText()}`);
    HostTools.succeeded.add(name);
    return result.structuredContent;
  }

  /** The items of all pages of a list. */
  async all(name, key, args = {}) {
    const items = [];
    let cursor;
    do {
      const page = await this.call(name, { ...args, cursor });
      items.push(...page[key]);
      cursor = page.next_cursor;
    } while (cursor);
    return items;
  }

  async refuses(name, args, reason) {
    assert.match(await this.peer.refusal(name, { machine: this.machine, ...args }), reason, JSON.stringify(args));
  }

  /** What the person is shown of a call, which they then decline. The peer must have `declines` as its answers. */
  async card(name, args) {
    const asked = this.peer.questions.length;
    await this.peer.failure(name, { machine: this.machine, ...args });
    assert.equal(this.peer.questions.length, asked + 1, `${name} asked nobody`);
    return this.peer.questions.at(-1).params.message;
  }
}

export const declines = { elicitation: () => ({ action: "accept", content: { allow: "no" } }) };
