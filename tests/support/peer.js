// A small MCP client for every revision and both transports, which keeps all that it receives.
// Where the official schemas are at hand, each message must satisfy them.
import assert from "node:assert/strict";
import { EventEmitter, once } from "node:events";
import { createInterface } from "node:readline";
import { bearer, mcpHeaders, messagesIn, openRequest, serveHttp } from "./http.js";
import { checkMessage } from "./schema.js";
import { patiently } from "./wait.js";

export const HANDSHAKE = "2025-11-25";
export const STATELESS = "2026-07-28";
export const revisions = ["2024-11-05", "2025-03-26", "2025-06-18", HANDSHAKE, STATELESS];
export const transports = ["stdio", "http"];

/** Each era on each transport, as options for connect(). */
export const routes = transports.flatMap((transport) =>
  [HANDSHAKE, STATELESS].map((version) => ({ transport, version, label: `${transport}, ${version}` })),
);

export const metaKey = (name) => `io.modelcontextprotocol/${name}`;
export const textOf = (result) => result.content.map((block) => block.text ?? "").join("");
export const rpc = (id, method, params) => ({ jsonrpc: "2.0", id, method, params });

const questionKinds = {
  "elicitation/create": "elicitation",
  "sampling/createMessage": "sampling",
  "roots/list": "roots",
};

class Peer {
  /** Every message from the server, in order. */
  received = [];
  /** Every question that the server has asked, in either era's way. */
  questions = [];
  #events = new EventEmitter().setMaxListeners(0);
  #taken = new Set();
  #methods = new Map();
  #lastId = 1000;
  #failure;

  /** `answers` holds a function for each of elicitation, sampling and roots that this client can do. */
  constructor({ version = HANDSHAKE, name = "tests", answers = {} }) {
    this.version = version;
    this.stateless = version === STATELESS;
    this.answers = answers;
    this.clientInfo = { name, version: "1" };
    this.capabilities = Object.fromEntries(Object.keys(answers).map((kind) => [kind, {}]));
  }

  async initialize() {
    const { version: protocolVersion, capabilities, clientInfo } = this;
    const result = await this.result("initialize", { protocolVersion, capabilities, clientInfo });
    await this.notify("notifications/initialized");
    return result;
  }

  /** The request as this revision wants it. */
  message(method, params = {}, id = ++this.#lastId) {
    this.#methods.set(id, method);
    if (!this.stateless) return rpc(id, method, params);
    const _meta = {
      [metaKey("protocolVersion")]: this.version,
      [metaKey("clientCapabilities")]: this.capabilities,
      [metaKey("clientInfo")]: this.clientInfo,
      ...params._meta,
    };
    return rpc(id, method, { ...params, _meta });
  }

  /** Sends a request, and gives its id. */
  send(method, params, id) {
    const message = this.message(method, params, id);
    this.write(message);
    return message.id;
  }

  notify(method, params) {
    return this.write({ jsonrpc: "2.0", method, params });
  }

  cancel(requestId) {
    return this.notify("notifications/cancelled", { requestId });
  }

  /** Waits for a message that matches and that no earlier wait has taken. */
  async take(matches, what = String(matches)) {
    for (;;) {
      const found = this.received.find((message) => !this.#taken.has(message) && matches(message));
      if (found) return (this.#taken.add(found), found);
      if (this.#failure) throw this.#failure;
      await patiently(once(this.#events, "change"), () => `${what}. The server's log:\n${this.server.stderr}`);
    }
  }

  reply(id) {
    return this.take((message) => message.id === id && !message.method, `the reply to ${this.#methods.get(id)}`);
  }

  notification(method) {
    return this.take((message) => message.method === method, method);
  }

  /** One request and its whole reply. */
  request(method, params, id) {
    return this.reply(this.send(method, params, id));
  }

  /** A request's final result, with any questions answered. Throws on a protocol error. */
  async result(method, params) {
    for (let retry = {}; ;) {
      const { result, error } = await this.request(method, { ...params, ...retry });
      if (error) throw Object.assign(new Error(error.message), error);
      if (result.resultType !== "input_required") return result;
      retry = { requestState: result.requestState, inputResponses: {} };
      for (const [key, question] of Object.entries(result.inputRequests ?? {})) {
        retry.inputResponses[key] = await this.#answer(question);
      }
    }
  }

  call(name, args = {}, _meta = undefined) {
    return this.result("tools/call", { name, arguments: args, _meta });
  }

  /** The text of a call that must succeed. */
  async text(name, args) {
    const result = await this.call(name, args);
    assert.ok(!result.isError, `${name} failed: ${textOf(result)}`);
    return textOf(result);
  }

  /** The text of a call that must give a tool error. */
  async failure(name, args) {
    const result = await this.call(name, args);
    assert.equal(result.isError, true, `${name} succeeded: ${textOf(result)}`);
    return textOf(result);
  }

  /** The reason why a call is refused, whether it comes as a protocol error or as a tool error. */
  async refusal(name, args = {}) {
    const { result, error } = await this.request("tools/call", { name, arguments: args });
    assert.ok(error || result.isError, `${name} was not refused: ${JSON.stringify(result)}`);
    return error?.message ?? textOf(result);
  }

  /** All pages of a list. */
  async list(method, key) {
    const items = [];
    let cursor;
    do {
      const page = await this.result(method, { cursor });
      items.push(...page[key]);
      cursor = page.nextCursor;
    } while (cursor);
    return items;
  }

  tools() {
    return this.list("tools/list", "tools");
  }

  async toolNames() {
    return (await this.tools()).map((tool) => tool.name);
  }

  /** Asks to hear of changed lists, and of changes to these resources. */
  async watch(...uris) {
    if (this.stateless) {
      const lists = { toolsListChanged: true, promptsListChanged: true, resourcesListChanged: true };
      this.send("subscriptions/listen", { notifications: { ...lists, resourceSubscriptions: uris } });
      await this.notification("notifications/subscriptions/acknowledged");
      return;
    }
    await this.openStream?.();
    for (const uri of uris) await this.result("resources/subscribe", { uri });
  }

  async #answer({ method, params }) {
    this.questions.push({ method, params });
    return this.answers[questionKinds[method]](params);
  }

  accept(message) {
    for (const part of [message].flat()) checkMessage(this.version, part, this.#methods.get(part.id));
    this.received.push(message);
    this.#events.emit("change");
    if (!message.method || !("id" in message)) return;
    this.#answer(message).then(
      (result) => this.write({ jsonrpc: "2.0", id: message.id, result }),
      (error) => this.write({ jsonrpc: "2.0", id: message.id, error: { code: -32603, message: error.message } }),
    );
  }

  fail(error) {
    this.#failure ??= error;
    this.#events.emit("change");
  }
}

export class StdioPeer extends Peer {
  constructor(server, options = {}) {
    super(options);
    this.server = server;
    this.#read().catch((error) => this.fail(error));
  }

  async #read() {
    for await (const line of createInterface({ input: this.server.child.stdout })) this.accept(JSON.parse(line));
    throw new Error(`The server closed its output. Its log:\n${this.server.stderr}`);
  }

  write(message) {
    this.server.stdin.write(`${JSON.stringify(message)}\n`);
  }
}

export class HttpPeer extends Peer {
  #aborters = new Map();

  constructor(server, options = {}) {
    super(options);
    this.server = server;
    this.token = options.token;
  }

  headers({ method, params } = {}) {
    const name = params?.name ?? params?.uri;
    return {
      ...mcpHeaders,
      ...bearer(this.token),
      ...(this.session && { "mcp-session-id": this.session }),
      ...(this.version >= "2025-06-18" &&
        (this.stateless || method !== "initialize") && { "mcp-protocol-version": this.version }),
      ...(this.stateless && { "mcp-method": method, ...(name && { "mcp-name": name }) }),
    };
  }

  async write(message) {
    const aborter = new AbortController();
    if (message.method) this.#aborters.set(message.id, aborter);
    try {
      const options = { body: JSON.stringify(message), headers: this.headers(message), signal: aborter.signal };
      const response = await openRequest(this.server.url, options);
      this.session ??= response.headers["mcp-session-id"];
      if (response.statusCode >= 300) {
        const { value } = await messagesIn(response).next();
        assert.ok(value?.error && value.id === message.id, `HTTP ${response.statusCode}: ${JSON.stringify(value)}`);
        this.accept(value);
      } else {
        await this.#read(response);
      }
    } catch (error) {
      if (!aborter.signal.aborted) this.fail(error);
    }
  }

  async openStream() {
    const response = await openRequest(this.server.url, { method: "GET", headers: this.headers() });
    assert.equal(response.statusCode, 200);
    this.#read(response).catch((error) => this.fail(error));
  }

  async #read(response) {
    for await (const message of messagesIn(response)) this.accept(message);
  }

  hangUp(id) {
    this.#aborters.get(id).abort();
  }

  cancel(id) {
    return this.stateless ? this.hangUp(id) : super.cancel(id);
  }
}

let tokenCount = 0;

/**
 * A peer that is ready to call. Options: transport, version, name, answers; on HTTP also `server` (else
 * it starts one) and `token` (else it makes an admin's, which can approve).
 */
export async function connect(home, options = {}) {
  let peer;
  if (options.transport === "http" || options.server) {
    const token =
      "token" in options
        ? options.token
        : await home.createToken(`t${++tokenCount}`, "--role", "admin", "--can-approve");
    peer = new HttpPeer(options.server ?? (await serveHttp(home)), { ...options, token });
  } else {
    peer = new StdioPeer(home.start(["serve"]), options);
  }
  peer.welcome = await (peer.stateless ? peer.result("server/discover") : peer.initialize());
  return peer;
}
