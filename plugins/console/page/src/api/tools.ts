// Tool calls, as the signed-in user. One that needs approval shows its card as a dialog, and goes on once answered.
import { signal as createSignal } from "@preact/signals";
import { isOwnCall, ownCalls } from "./approvals";
import { api, post, sleep } from "./http";
import type { ToolResult } from "./types";

export class ToolError extends Error {}

/** A call without `signal` is detached: the server finishes it even if the page is reloaded or closed. */
export interface CallOptions {
  /** For a call that only loads data. It is cancelled when this aborts, and when the page closes. */
  signal?: AbortSignal;
  /** Cancels a detached call. */
  stopSignal?: AbortSignal;
  /** Stops waiting for a detached call, whose result then appears at the top of the page. */
  disconnectSignal?: AbortSignal;
  /** Names a detached call there. The default is the tool's name. */
  title?: string;
}

/** How many detached calls have lost their request in this tab. */
export const disconnectCount = createSignal(0);

const stopRetryMs = 200;

export const textOf = (result: ToolResult): string => result.content.flatMap(({ text }) => text ?? []).join("\n");

/** Cancels the call with this tag. It retries while the call's own request may not have reached the server. */
export async function stopCall(tag: string): Promise<void> {
  while (!(await post<{ stopped: boolean }>("stop-call", { tag })).stopped && isOwnCall(tag)) await sleep(stopRetryMs);
}

/** The whole MCP result, even of a failure. If the user rejects or stops the call, it throws as an aborted one does. */
export async function callToolRaw(name: string, args: object = {}, options: CallOptions = {}): Promise<ToolResult> {
  const { signal, stopSignal, disconnectSignal, title } = options;
  const tag = `page:${crypto.getRandomValues(new Uint32Array(3)).join("-")}`;
  const call = { tag, rejected: false };
  // If the request to stop fails, the server is unreachable, and the call's own request reports that.
  const stop = () => void stopCall(tag).catch(() => undefined);
  stopSignal?.addEventListener("abort", stop);
  ownCalls.value = [...ownCalls.peek(), call];
  try {
    const body = { name, arguments: args, tag, title, detached: !signal };
    const result = await api<ToolResult>("call", { body, signal: signal ?? disconnectSignal }).catch(
      (error: unknown) => {
        if (!signal) disconnectCount.value++;
        throw error;
      },
    );
    if (result.isError && (call.rejected || stopSignal?.aborted))
      throw new DOMException("You rejected or stopped the call.", "AbortError");
    return result;
  } finally {
    stopSignal?.removeEventListener("abort", stop);
    ownCalls.value = ownCalls.peek().filter((other) => other !== call);
  }
}

/** The structured result, or else the text. Throws ToolError with the tool's own words. */
export async function callTool<T = unknown>(name: string, args: object = {}, options?: CallOptions): Promise<T> {
  const result = await callToolRaw(name, args, options);
  if (result.isError) throw new ToolError(textOf(result));
  return (result.structuredContent ?? textOf(result)) as T;
}

/** The list under `key`, from all of a tool's pages. */
export async function callAll<T>(name: string, key: string, args: object = {}, options?: CallOptions): Promise<T[]> {
  const items: T[] = [];
  let cursor: unknown;
  do {
    const page = await callTool<Record<string, unknown>>(name, { ...args, cursor }, options);
    items.push(...((page[key] ?? []) as T[]));
    cursor = page.next_cursor;
  } while (cursor);
  return items;
}
