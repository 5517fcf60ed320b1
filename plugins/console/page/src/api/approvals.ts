import { computed, effect, signal } from "@preact/signals";
import { post } from "./http";
import type { Approval } from "./types";

export type Answer = "once" | "always" | "hour" | "reject" | "revoke";

/** All that this user may answer or revoke, oldest first. */
export const approvals = signal<Approval[]>([]);
export const waiting = computed(() => approvals.value.filter(({ state }) => state === "waiting"));

/**
 * True for a moment after the cards have moved, so that a click meant for one cannot approve another. A card that
 * takes the place of the last one counts, though the list was empty in between.
 */
export const shifting = signal(false);
const shiftMs = 500;
let shown = "";
let settle: number | undefined;
effect(() => {
  const ids = waiting.value.map(({ id }) => id).join();
  if (ids !== shown && (shown || shifting.peek())) {
    shifting.value = true;
    clearTimeout(settle);
    settle = setTimeout(() => (shifting.value = false), shiftMs);
  }
  shown = ids;
});

/** How far the server's clock is ahead of this one, in milliseconds. */
export const clockSkew = signal(0);

/** The calls that this tab has under way. */
export const ownCalls = signal<{ tag: string; rejected: boolean }[]>([]);
/** This user's calls in flight whose request has ended. Their approval cards open in this tab too. */
export const adoptedCalls = signal<typeof ownCalls.value>([]);
export const isOwnCall = (tag: string): boolean => ownCalls.peek().some((call) => call.tag === tag);
const ownCallOf = (approval: Approval) =>
  [...ownCalls.value, ...adoptedCalls.value].find(({ tag }) => tag === approval.tag);

/** It ends with its call, even if the feed is behind: a dialog left open would hold the focus that the result needs. */
export const ownApproval = computed(() => waiting.value.find(ownCallOf));

export async function answer(approval: Approval, choice: Answer): Promise<void> {
  const own = ownCallOf(approval);
  if (own) own.rejected = choice === "reject";
  await post("answer", { id: approval.id, answer: choice });
}
