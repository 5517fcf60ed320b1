// A real OpenSSH server (tests/rigs/with-sshd), and homes whose toolhost can reach it.
//
//   const sshd = await startSshd(); // Once for a file. Each test that needs it has { skip: noSshd }.
//   after(() => sshd?.stop());
//   const home = makeHome(t);
//   home.configure({ plugins: { ssh: sshd.settings(home, { box: sshd.machine() }) } });
import { existsSync, readFileSync } from "node:fs";
import path from "node:path";
import { root } from "./home.js";
import { freePort } from "./ports.js";
import { Program } from "./program.js";

/** Why no sshd can run here, or false. */
export const noSshd =
  (process.getuid?.() !== 0 || !existsSync("/usr/sbin/sshd") || !existsSync("/usr/bin/sudo")) &&
  "it needs root, openssh-server and sudo";

const env = { HOME: "/nonexistent", PATH: "/usr/sbin:/usr/bin:/sbin:/bin" };

export class Sshd {
  #rig;

  /**
   * @param {Program} rig
   * @param {Record<string, string>} exported
   */
  constructor(rig, exported) {
    this.#rig = rig;
    this.port = Number(exported.SSHD_PORT);
    this.user = exported.SSHD_USER;
    /** For the login and for sudo. */
    this.password = exported.SSHD_PASSWORD;
    /** The user's home. Tests see it under the same path. */
    this.home = exported.SSHD_HOME;
    this.clientDir = exported.SSHD_DIR;
    this.serverDir = exported.SSHD_SERVER;
  }

  /** The path of a private key that the server accepts: ed25519, ecdsa or rsa. */
  key(type = "ed25519") {
    return path.join(this.clientDir, `id_${type}`);
  }

  /** A table for [plugins.ssh.machines], or with a name the arguments of create_machine. */
  machine(changes = {}) {
    return { host: "127.0.0.1", port: this.port, user: this.user, identity_file: this.key(), ...changes };
  }

  /** Lines of known_hosts that give the server's keys to this host pattern. */
  knownAs(pattern = `[127.0.0.1]:${this.port}`) {
    return readFileSync(path.join(this.clientDir, "known_hosts"), "utf8").replace(/^\S+/gm, pattern);
  }

  /**
   * The table [plugins.ssh]. It gives the home an ssh config of its own, and has it trust the server on any port.
   * @param {import("./home.js").Home} home
   */
  settings(home, machines = {}) {
    home.write(".ssh/known_hosts", this.knownAs("[127.0.0.1]:*"));
    return { ssh_config: home.write(".ssh/config", ""), connect_timeout_seconds: 60, machines };
  }

  /**
   * Starts a program as root among the server's accounts and processes.
   * @param {string[]} command
   */
  start(...command) {
    const { pid } = this.#rig.child;
    const spaces = `/proc/${readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").trim()}/ns`;
    return new Program("nsenter", [`--mount=${spaces}/mnt`, `--pid=${spaces}/pid_for_children`, ...command], { env });
  }

  /**
   * What a script prints there, as root. Throws if it fails.
   * @param {string} script
   */
  async inside(script) {
    const program = this.start("sh", "-ec", script);
    program.stdin.end();
    if ((await program.ended()).code !== 0) throw new Error(`${script}: ${program.stdout}${program.stderr}`);
    return program.stdout;
  }

  /**
   * One more server with the same accounts and host keys. It ends with the first.
   * @param {string[]} options  Lines of sshd_config.
   */
  async another(...options) {
    const port = await freePort();
    const config = ["-f", path.join(this.serverDir, "sshd_config"), "-p", String(port), "-oPidFile=none"];
    const server = this.start("/usr/sbin/sshd", "-D", "-e", ...config, ...options.map((line) => `-o${line}`));
    await server.printed(/Server listening/);
    return { port, log: () => server.stderr };
  }

  async stop() {
    this.#rig.stdin.end();
    await this.#rig.ended();
  }
}

/** Gives undefined where `noSshd` has a reason. */
export async function startSshd() {
  if (noSshd) return undefined;
  const rig = new Program(path.join(root, "tests/rigs/with-sshd"), ["sh", "-c", "env; echo READY; exec cat"], { env });
  await rig.printed(/^READY$/m, "stdout");
  return new Sshd(rig, Object.fromEntries(rig.stdout.split("\n").map((line) => line.split("="))));
}
