// Waiting for events. The limit only turns a hang into a failure with a reason: it measures nothing.
import { setTimeout as sleep } from "node:timers/promises";

const patienceMs = Number(process.env.TOOLHOST_TEST_PATIENCE ?? 120) * 1000;

/**
 * @template T
 * @param {Promise<T>} promise
 * @param {() => string} describe  What was awaited.
 * @returns {Promise<T>}
 */
export function patiently(promise, describe) {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error(`Gave up waiting for ${describe()}`)), patienceMs);
    promise.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

/**
 * Asks again until the answer is truthy, for what announces itself by no event: a file, a process's end.
 * @template T
 * @param {() => T} look
 * @param {() => string} describe
 */
export async function until(look, describe = () => String(look)) {
  for (const deadline = Date.now() + patienceMs; Date.now() < deadline; await sleep(10)) {
    const found = await look();
    if (found) return found;
  }
  throw new Error(`Gave up waiting for ${describe()}`);
}
