// A temporary home folder with its own config and state, and the toolhost processes that run in it.
import { mkdirSync, mkdtempSync, realpathSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { stringify } from "smol-toml";
import { Program } from "./program.js";
import { stopSupervisors } from "./supervisors.js";

export const root = fileURLToPath(new URL("../..", import.meta.url));
export const build = process.env.TOOLHOST_BUILD ?? path.join(root, "build");
export const toolhost = path.join(build, "toolhost");

/**
 * The config table of a plugin from sdk/examples.
 * @param {string} name
 * @param {object} settings
 */
export const example = (name, settings = {}) => ({
  path: path.join(build, "examples", `${name}.so`),
  isolate: false,
  ...settings,
});

/**
 * The config table of a plugin from tests/plugins.
 * @param {string} name
 * @param {object} settings
 */
export const fixture = (name, settings = {}) =>
  example(name, { path: path.join(build, "tests/plugins", `${name}.so`), ...settings });

export class Home {
  folder = realpathSync(mkdtempSync(path.join(tmpdir(), "toolhost-")));
  configFile = this.path(".config/toolhost/config.toml");
  stateDir = this.path(".local/state/toolhost");
  env = {
    HOME: this.folder,
    PATH: "/usr/bin:/bin",
    SHELL: "/bin/bash",
    LANG: "C.UTF-8",
    TOOLHOST_AGENTS_WITHIN: this.folder,
  };
  /** @type {(() => unknown)[]} */
  #cleanups = [];

  /** @param {object | string} config */
  constructor(config = {}) {
    this.configure(config);
  }

  /** @param {string} name */
  path(name) {
    return path.resolve(this.folder, name);
  }

  /**
   * Replaces a file in one step, and returns its full path.
   * @param {string} name
   * @param {string | Buffer} content
   */
  write(name, content) {
    const file = this.path(name);
    mkdirSync(path.dirname(file), { recursive: true });
    writeFileSync(`${file}.new`, content);
    renameSync(`${file}.new`, file);
    return file;
  }

  /** @param {object | string} config  TOML text, or its tables; a server then listens on a free port. */
  configure(config) {
    const http = { listen: "127.0.0.1:0", .../** @type {{http?: object}} */ (config).http };
    this.write(this.configFile, typeof config === "string" ? config : stringify({ ...config, http }));
  }

  /**
   * Starts toolhost, or `command`. It is ended with the home.
   * @param {string[]} args
   * @param {{command?: string, env?: object}} options
   */
  start(args, { command = toolhost, env = {} } = {}) {
    const program = new Program(command, args, { cwd: this.folder, env: { ...this.env, ...env } });
    this.defer(() => program.stop());
    return program;
  }

  /**
   * Runs toolhost, or `command`, to its end.
   * @param {string[]} args
   * @param {{command?: string, env?: object, input?: string}} options
   */
  async run(args, options = {}) {
    const program = this.start(args, options);
    program.stdin.end(options.input);
    const { code } = await program.ended();
    return { code, stdout: program.stdout, stderr: program.stderr };
  }

  /**
   * What a run prints. Throws if it fails.
   * @param {string[]} args
   * @param {{command?: string, env?: object, input?: string}} options
   */
  async output(args, options = {}) {
    const { code, stdout, stderr } = await this.run(args, options);
    if (code !== 0) throw new Error(`${options.command ?? "toolhost"} ${args.join(" ")}: ${code}\n${stdout}${stderr}`);
    return stdout;
  }

  /**
   * The result of `toolhost call`, also if it describes work that failed. Throws if the reply is an error.
   * @param {string} tool
   * @param {object} args
   */
  async callTool(tool, args = {}) {
    const { code, stdout, stderr } = await this.run(["call", tool, "--json", "--args", JSON.stringify(args)]);
    const result = stdout ? JSON.parse(stdout) : { error: stderr };
    if (code !== 0 && result.error !== undefined) throw new Error(`toolhost call ${tool}: ${code}\n${stdout}${stderr}`);
    return result;
  }

  /**
   * @param {string} name
   * @param {string[]} options  Those of `toolhost token create`.
   */
  async createToken(name, ...options) {
    return (await this.output(["token", "create", name, ...options])).trim();
  }

  /** @param {() => unknown} cleanup  Runs before the folder is removed; the last one first. */
  defer(cleanup) {
    this.#cleanups.unshift(cleanup);
  }

  async remove() {
    while (this.#cleanups.length > 0) await this.#cleanups.shift()?.();
    stopSupervisors(this.stateDir);
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }
}

/**
 * A home that lasts as long as the test.
 * @param {{after: (hook: () => Promise<void>) => void}} test
 * @param {object | string} [config]
 */
export function makeHome(test, config) {
  const home = new Home(config);
  test.after(() => home.remove());
  return home;
}
