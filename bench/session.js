// For rows that need calls in a sequence, which mcpload does not make.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";

/** @import { Home } from "../tests/support/home.js" */
/** @typedef {(name: string, args?: object) => Promise<any>} CallTool */

/**
 * @param {Home} home
 * @returns {Promise<{pid: number, call: CallTool, send: (line: string) => Promise<string>}>}
 */
export async function serve(home, config = {}) {
  home.configure({ policy: { approval: "never" }, ...config });
  const { child, stdin } = home.start(["serve"]);
  const replies = createInterface({ input: child.stdout });
  let id = 0;
  /** @type {(line: string) => Promise<string>} */
  const send = async (line) => {
    stdin.write(`${line}\n`);
    return (await once(replies, "line"))[0];
  };
  /** @type {(method: string, params: object) => Promise<any>} */
  const request = async (method, params) => {
    const line = await send(JSON.stringify({ jsonrpc: "2.0", id: ++id, method, params }));
    const { result } = JSON.parse(line);
    if (!result || result.isError) throw new Error(line);
    return result.structuredContent;
  };
  const clientInfo = { name: "bench", version: "1" };
  await request("initialize", { protocolVersion: "2025-11-25", capabilities: {}, clientInfo });
  return { pid: Number(child.pid), call: (name, args) => request("tools/call", { name, arguments: args }), send };
}

/**
 * @param {number} pid
 * @param {string} file
 * @param {RegExp} lines  Those whose kilobytes are added up.
 */
export function megabytes(pid, file, lines) {
  const found = [...readFileSync(`/proc/${pid}/${file}`, "utf8").matchAll(lines)];
  return found.reduce((sum, match) => sum + Number(match[1]), 0) / 1024;
}

/**
 * @param {number} times
 * @param {() => Promise<unknown>} work
 */
export async function medianMicroseconds(times, work) {
  const waits = [];
  while (waits.length < times) {
    const start = performance.now();
    await work();
    waits.push((performance.now() - start) * 1000);
  }
  return waits.sort((a, b) => a - b)[times >> 1];
}
