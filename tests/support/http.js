// `toolhost serve --http`, and HTTP requests with nothing added or hidden.
import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import net from "node:net";
import { patiently } from "./wait.js";

export const mcpHeaders = { "content-type": "application/json", accept: "application/json, text/event-stream" };
export const bearer = (token) => (token ? { authorization: `Bearer ${token}` } : {});

/** Starts a server. The program that it gives has a `url`. */
export async function serveHttp(home) {
  const server = home.start(["serve", "--http"]);
  server.url = (await server.printed(/listening on (https?:\/\/\S+\/mcp)/))[1];
  return server;
}

/** Resolves as soon as the response's head is there. */
export async function openRequest(url, { body, ...options }) {
  const request = (url.startsWith("https") ? https : http).request(url, { method: "POST", agent: false, ...options });
  request.on("error", () => {}); // One that comes after the response is the reader's to notice.
  request.end(body);
  const [response] = await patiently(once(request, "response"), () => `a response from ${url}`);
  return response;
}

/** The JSON-RPC messages in a response, whether it is JSON or a stream of events. */
export async function* messagesIn(response) {
  const isStream = response.headers["content-type"]?.startsWith("text/event-stream");
  let text = "";
  for await (const chunk of response.setEncoding("utf8")) {
    text += chunk;
    if (!isStream) continue;
    const lines = text.split("\n");
    text = lines.pop();
    for (const line of lines) if (/^data: *\S/.test(line)) yield JSON.parse(line.slice(5));
  }
  if (text && response.headers["content-type"]?.startsWith("application/json")) yield JSON.parse(text);
}

/** One whole exchange. A `message` that is no string or Buffer goes as JSON; `reply` is the last that came back. */
export async function post(url, message, headers = {}, options = {}) {
  const body = typeof message === "string" || Buffer.isBuffer(message) ? message : JSON.stringify(message);
  const response = await openRequest(url, { body, headers: { ...mcpHeaders, ...headers }, ...options });
  let reply;
  for await (reply of messagesIn(response));
  return { status: response.statusCode, headers: response.headers, reply };
}

/** A bare connection to the server. `closed()` gives all that the server sent before it hung up. */
export async function openSocket(home, url) {
  const socket = net.connect(Number(new URL(url).port), "127.0.0.1");
  home.defer(() => socket.destroy());
  await once(socket, "connect");
  let received = "";
  socket.on("data", (bytes) => (received += bytes)).on("error", () => {});
  const closed = new Promise((resolve) => socket.on("close", () => resolve(received)));
  return { write: (text) => socket.write(text), closed: () => patiently(closed, () => "the server to hang up") };
}
