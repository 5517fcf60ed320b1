// A directory that the file tools of plugins/host reach, on this machine or through a real sshd.
import { chownSync, mkdirSync, mkdtempSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { makeHome } from "./home.js";
import { declines, HostTools } from "./host.js";
import { connect } from "./peer.js";

/** Without `sshd`, the target is this machine. `machine` has changes to the SSH machine's table. */
export function makeFileTarget(t, sshd, { machine = {}, policy = { approval: "never" }, directory } = {}) {
  const home = makeHome(t);
  directory ??= sshd ? mkdtempSync(`${sshd.home}/files-`) : home.path("files");
  mkdirSync(directory, { recursive: true });
  const { uid, gid } = statSync(sshd?.home ?? directory);
  chownSync(directory, uid, gid);
  const ssh = sshd && { ssh: sshd.settings(home, { box: sshd.machine({ roots: [directory], ...machine }) }) };
  home.configure({ plugins: { host: {}, ...ssh }, roots: [directory], tools: { listing: "all" }, policy });
  return {
    home,
    directory,
    /** Starts one more server on the home's state directory. */
    startServer: async () => new HostTools(await connect(home, { answers: declines }), sshd && "box"),
    storeSecret: (name, value) => home.output(["secret", "set", name], { input: value }),
    /** Creates a file that the target's account owns, and returns its path. */
    createFile(name, content) {
      const path = `${directory}/${name}`;
      writeFileSync(path, content);
      chownSync(path, uid, gid);
      return path;
    },
  };
}

export const readText = (path) => readFileSync(path, "utf8");
