import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { patiently, until } from "./wait.js";

/** A child process, and all that it has printed. */
export class Program {
  stdout = "";
  stderr = "";
  /** @type {{code: number | null, signal: string | null} | undefined} */
  end;
  #closed;

  /**
   * @param {string} command
   * @param {string[]} args
   * @param {import("node:child_process").SpawnOptionsWithoutStdio} options
   */
  constructor(command, args, options) {
    this.child = spawn(command, args, options);
    this.stdin = this.child.stdin.on("error", () => {}); // A program may end without reading.
    this.child.on("error", (error) => (this.stderr += error.message));
    this.child.stdout.setEncoding("utf8").on("data", (text) => (this.stdout += text));
    this.child.stderr.setEncoding("utf8").on("data", (text) => (this.stderr += text));
    this.#closed = new Promise((resolve) => {
      this.child.on("close", (code, signal) => resolve((this.end = { code, signal })));
    });
  }

  /** @returns {Promise<{code: number | null, signal: string | null}>} */
  ended() {
    return patiently(this.#closed, () => `${this.child.spawnargs.join(" ")} to end.\n${this.stderr}`);
  }

  /**
   * Waits until the program has printed a match.
   * @param {RegExp} pattern
   * @param {"stdout" | "stderr"} stream
   */
  printed(pattern, stream = "stderr") {
    const describe = () => `${pattern} on ${stream}, which holds:\n${this[stream]}`;
    return until(() => {
      const match = this[stream].match(pattern);
      if (!match && this.end) throw new Error(`The program ended without ${describe()}`);
      return match;
    }, describe);
  }

  async stop() {
    this.child.kill("SIGTERM");
    await this.ended().finally(() => this.child.kill("SIGKILL"));
  }
}

/**
 * False for a zombie too, which nobody may be left to collect.
 * @param {number | string} pid
 */
export function isRunning(pid) {
  try {
    return !/\) [ZX] /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}
