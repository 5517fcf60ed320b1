// A throw-away Debian with systemd (tests/rigs/with-debian-host). toolhost itself runs only in there, also to reach
// it over SSH, so no call can touch the machine that runs the tests.
import { execFileSync, spawnSync } from "node:child_process";
import { copyFileSync, cpSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { stringify } from "smol-toml";
import { build, root } from "./home.js";
import { declines, HostTools } from "./host.js";
import { StdioPeer } from "./peer.js";

/** Why the rig cannot run here, or false. */
export const noDebian =
  (process.getuid() !== 0 || !["/usr/bin/podman", "/usr/sbin/debootstrap"].every(existsSync)) &&
  "it needs root, podman and debootstrap";

/** Runs this test file again under the rig, and returns only there. */
export function enterRig() {
  if (noDebian || process.env.HOST_EXEC) return;
  const again = [process.execPath, ...process.execArgv, process.argv[1]];
  process.exit(spawnSync(path.join(root, "tests/rigs/with-debian-host"), again, { stdio: "inherit" }).status ?? 1);
}

const reports = path.join(build, "reports");
const PASSWORD = "deploy-password";

const SET_UP = `
ldconfig
useradd -m -G systemd-journal keeper
useradd -m -G systemd-journal,sudo deploy
useradd -m guest
echo deploy:${PASSWORD} | chpasswd --crypt-method SHA256 --sha-rounds 1000
echo 127.0.0.1 debian-host >> /etc/hosts
echo "127.0.0.1 $(cat /etc/ssh/ssh_host_ed25519_key.pub)" >> /etc/ssh/known
# With cgroup v1, systemd in a container does not hear that a unit's last process has gone.
mkdir /etc/systemd/system/user@.service.d
printf '[Service]\\nTimeoutStopSec=1\\n' > /etc/systemd/system/user@.service.d/stop.conf
echo DefaultTimeoutStopSec=2 >> /etc/systemd/system.conf
systemctl daemon-reload
loginctl enable-linger keeper deploy`;

export class Debian {
  #count = 0;
  share = process.env.HOST_SHARE;
  toolhost = path.join(this.share, "toolhost");

  /** `home` only keeps the processes. */
  constructor(home) {
    this.home = home;
    const files = ["toolhost", "plugins/host.so", "plugins/processes.so", "plugins/ssh.so", "plugins/libstdc++.so.6"];
    const helpers = readdirSync(path.join(build, "plugins")).filter((name) => name.startsWith("toolhost-"));
    for (const file of [...files, ...helpers.map((name) => `plugins/${name}`)]) {
      cpSync(path.join(build, file), path.join(this.share, file));
    }
    mkdirSync(path.join(this.share, "lib"));
    const libraries = execFileSync("ldd", files, { cwd: build, encoding: "utf8" }).match(/(?<==> )\/\S+/g);
    // The C++ runtime is found beside the plugins, as on a user's machine.
    for (const file of new Set(libraries.filter((library) => !/lib(stdc\+\+|gcc_s)/.test(library)))) {
      copyFileSync(file, path.join(this.share, "lib", path.basename(file)));
    }
  }

  /** keeper has the sudo rules from the docs, deploy has sudo with a password, and guest has nothing. */
  async setUp() {
    const rules = readFileSync(path.join(root, "docs/host.md"), "utf8").match(/```sudoers\n([^`]*)/)[1];
    await this.home.output(["sh", "-ec", `echo ${this.share}/lib > /etc/ld.so.conf.d/zz.conf; ${SET_UP}`], this.#exec);
    if (existsSync(reports)) await this.#passOnReports();
    this.#root = await this.connect("root");
    await this.sh("umask 227; cat > /etc/sudoers.d/toolhost; visudo -c", rules);
  }

  /** A sanitized build has the folder for its reports built in, so that has to lead out of the rig. */
  async #passOnReports() {
    const shared = path.join(this.share, "reports");
    const script = 'mkdir -m 1777 "$1"; mkdir -p "$2"; ln -s "$1" "$2/reports"';
    await this.home.output(["sh", "-ec", script, "sh", shared, build], this.#exec);
    this.home.defer(() =>
      readdirSync(shared).forEach((name) => cpSync(`${shared}/${name}`, `${reports}/debian.${name}`)),
    );
  }

  #exec = { command: process.env.HOST_EXEC };
  #root;

  /** What a script prints in there, as root. Throws if it fails. */
  async sh(script, stdin = "") {
    const { exit_code, stdout, stderr } = await this.#root.call("run_command", { command: `set -e; ${script}`, stdin });
    if (exit_code !== 0) throw new Error(`${script}: ${exit_code}\n${stdout}${stderr}`);
    return stdout;
  }

  /** The arguments of HOST_EXEC that start a toolhost as `user`. Its machine "server" is deploy's login. */
  command(user, { roots = ["/srv"], wrapper = [], ...config } = {}) {
    const file = path.join(this.share, `config${++this.#count}.toml`);
    const server = { host: "127.0.0.1", user: "deploy", password_secret: "deploy", roots };
    const plugins = { host: {}, ssh: { known_hosts: "/etc/ssh/known", machines: { server } } };
    writeFileSync(
      file,
      stringify({ roots, plugins, tools: { listing: "all" }, policy: { approval: "never" }, ...config }),
    );
    const start = `echo ${PASSWORD} | "$@" secret set deploy 2> /dev/null; exec "$@" serve`;
    const account = ["setpriv", "--reuid", user, "--regid", user, "--init-groups", "--reset-env"];
    return [...account, ...wrapper, "sh", "-c", start, "sh", this.toolhost, "--config", file];
  }

  /** The tools of a new toolhost, aimed at its own machine or at `machine`. */
  async connect(user, { machine, ...config } = {}) {
    const server = this.home.start(this.command(user, config), this.#exec);
    this.home.defer(() => (server.stdin.end(), server.ended()));
    const peer = new StdioPeer(server, { answers: declines });
    await peer.initialize();
    return new HostTools(peer, machine);
  }
}
