// upload_file and download_file against a real sshd.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import {
  chmodSync,
  existsSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { after, describe, test } from "node:test";
import { asOwner, faultyNetwork, reach } from "./support/machines.js";
import { noSshd, startSshd } from "./support/sshd.js";
import { until } from "./support/wait.js";

const sshd = await startSshd();
after(() => sshd?.stop());

let folders = 0;

/** An SFTP server that swaps the folder `inner` for the link `swap` just before the first request of a type. */
const swappingServer = `
import os, subprocess, sys
root, types = sys.argv[1], list(map(int, sys.argv[2:]))
server = subprocess.Popen("/usr/lib/openssh/sftp-server", stdin=subprocess.PIPE)
while size := sys.stdin.buffer.read(4):
    packet = sys.stdin.buffer.read(int.from_bytes(size, "big"))
    if packet[0] in types and os.path.islink(f"{root}/swap"):
        os.rename(f"{root}/inner", f"{root}/moved")
        os.rename(f"{root}/swap", f"{root}/inner")
    server.stdin.write(size + packet)
    server.stdin.flush()
`;

/** One for which a file ends after the first piece, and has grown by the time of the third. */
const growingServer = `
import subprocess, sys
server = subprocess.Popen("/usr/lib/openssh/sftp-server", stdin=subprocess.PIPE)
while size := sys.stdin.buffer.read(4):
    packet = sys.stdin.buffer.read(int.from_bytes(size, "big"))
    if packet[0] == 5 and int.from_bytes(packet[-12:-4], "big") == 32768:
        packet = packet[:-12] + (2**30).to_bytes(8, "big") + packet[-4:]
    server.stdin.write(size + packet)
    server.stdin.flush()
`;

/** One that rewrites a file in place just before the first request of a type. */
const rewritingServer = `
import os, subprocess, sys
path, trigger = sys.argv[1], int(sys.argv[2])
server = subprocess.Popen("/usr/lib/openssh/sftp-server", stdin=subprocess.PIPE)
while size := sys.stdin.buffer.read(4):
    packet = sys.stdin.buffer.read(int.from_bytes(size, "big"))
    if packet[0] == trigger:
        with open(path, "w") as file: file.write("other")
        trigger = None
    server.stdin.write(size + packet)
    server.stdin.flush()
`;

for (const route of ["libssh2", "openssh"]) {
  describe(`files through ${route}`, { skip: noSshd, concurrency: 3 }, () => {
    /** The roots are `near`, here, and `far`, on the machine. */
    async function box(t, changes = {}) {
      const name = `root${++folders}`;
      const far = `${sshd.home}/${name}`;
      await sshd.inside(`install -d -o ${sshd.user} ${far} ${far}-outside`);
      const machines = { box: sshd.machine({ roots: [`~/${name}`], ...changes }), rootless: sshd.machine() };
      const { home, peer } = await reach(t, sshd, machines, { config: { roots: ["~/near"] } });
      if (route === "openssh") home.write(".ssh/config", "AddressFamily inet\n");
      home.write("near/small", "small");
      const paths = (local, remote, more) => ({ machine: "box", local_path: local, remote_path: remote, ...more });
      return { home, peer, far, near: home.path("near"), paths };
    }

    test("files of any size and name arrive whole, and replace another only if asked", async (t) => {
      const { home, peer, far, near, paths } = await box(t);
      for (const size of [0, 1, 32768, 5_000_003]) {
        const [name, bytes] = [`it's $(a) "é" *\n${size}`, randomBytes(size)];
        const sent = await peer.json("upload_file", paths(home.write(`near/${name}`, bytes), `${far}/${name}`));
        const back = await peer.json("download_file", paths(`${near}/back${size}`, `${far}/${name}`));
        assert.deepEqual([sent.bytes, back.bytes], [size, size]);
        assert.ok(bytes.equals(readFileSync(`${far}/${name}`)) && bytes.equals(readFileSync(back.local_path)));
      }

      await peer.json("upload_file", paths(`${near}/back1`, `${far}/kept`));
      chmodSync(`${far}/kept`, 0o640);
      assert.match(await peer.failure("upload_file", paths(`${near}/small`, `${far}/kept`)), /exists.*overwrite/);
      assert.match(await peer.failure("download_file", paths(`${near}/small`, `${far}/kept`)), /exists.*overwrite/);
      await peer.json("upload_file", paths(`${near}/small`, `${far}/kept`, { overwrite: true }));
      assert.deepEqual([readFileSync(`${far}/kept`, "utf8"), statSync(`${far}/kept`).mode & 0o777], ["small", 0o640]);
      assert.match(await peer.failure("download_file", paths(`${near}/x`, `${far}/missing`)), /no file/);
      assert.match(await peer.failure("download_file", paths(`${near}/x`, far)), /not a plain file/);
      assert.equal(readdirSync(far).length, 5);
      assert.match(await peer.failure("upload_file", paths(`${near}/small`, `${far}/no/x`)), /write in .*\/no there/);
      chmodSync(`${far}/kept`, 0);
      assert.match(await peer.failure("download_file", paths(`${near}/x`, `${far}/kept`)), /kept there: Permission/);
    });

    test("neither end leaves its roots, unless the owner calls", async (t) => {
      const { home, peer, far, near, paths } = await box(t);
      const outside = `${far}-outside`;
      writeFileSync(`${outside}/secret`, "secret");
      symlinkSync(outside, `${far}/folder`);
      symlinkSync(`${outside}/secret`, `${far}/file`);
      symlinkSync(`${outside}/new`, `${far}/dangling`);
      symlinkSync(home.folder, `${near}/folder`);
      for (const remote of [
        `${outside}/secret`,
        `${far}/folder/secret`,
        `${far}/file`,
        `${far}/dangling`,
        `${far}/../x`,
      ]) {
        assert.match(await peer.failure("download_file", paths(`${near}/x`, remote)), /outside the machine's roots/);
        const upload = paths(`${near}/small`, remote, { overwrite: true });
        assert.match(await peer.failure("upload_file", upload), /outside the machine's roots/);
      }
      for (const local of [home.path("x"), `${near}/../x`, `${near}/folder/x`, home.configFile]) {
        for (const tool of ["upload_file", "download_file"])
          assert.match(await peer.failure(tool, paths(local, `${far}/x`)), /roots/);
      }
      const rootless = paths(`${near}/small`, `${far}/x`, { machine: "rootless" });
      assert.match(await peer.failure("upload_file", rootless), /has no roots/);
      assert.deepEqual([readdirSync(outside), existsSync(`${near}/x`)], [["secret"], false]);
      assert.equal((await asOwner(home, "download_file", paths("fetched", `${outside}/secret`))).bytes, 6);
    });

    for (const [tool, moment, types, outcome] of [
      ["download_file", "opens the file", "3", /moved or replaced/],
      ["upload_file", "opens anything", "3 11", /moved or replaced/],
      ["upload_file", "makes the file", "3", /"bytes":5/],
    ]) {
      test(`${tool} follows no link that appears just before it ${moment}`, async (t) => {
        const script = `${sshd.home}/swapping-${route}-${types.length}-${tool}`;
        const { port } = await sshd.another(`ForceCommand=. ${script}.sh`);
        const { peer, far, near, paths } = await box(t, { port });
        writeFileSync(`${script}.py`, swappingServer);
        writeFileSync(`${script}.sh`, `exec /usr/bin/python3 ${script}.py ${far} ${types}`);
        await sshd.inside(`install -d -o ${sshd.user} ${far}/inner; ln -s ${far}-outside ${far}/swap
          echo inside > ${far}/inner/file; echo outside > ${far}-outside/file`);
        const reply = await peer.call(tool, paths(`${near}/small`, `${far}/inner/file`, { overwrite: true }));
        assert.match(reply.content[0].text, outcome);
        assert.deepEqual(
          [`${near}/small`, `${far}-outside/file`, `${far}/moved/file`].map((file) => readFileSync(file, "utf8")),
          ["small", "outside\n", reply.isError ? "inside\n" : "small"],
        );
      });
    }

    test("a file that grows meanwhile arrives without a gap", async (t) => {
      const script = `${sshd.home}/growing-${route}.py`;
      writeFileSync(script, growingServer);
      const { port } = await sshd.another(`ForceCommand=exec /usr/bin/python3 ${script}`);
      const { peer, far, near, paths } = await box(t, { port });
      const bytes = randomBytes(100_000);
      writeFileSync(`${far}/log`, bytes);
      assert.equal((await peer.json("download_file", paths(`${near}/log`, `${far}/log`))).bytes, 32768);
      assert.ok(bytes.subarray(0, 32768).equals(readFileSync(`${near}/log`)));
    });

    for (const [tool, packetType, side, reason] of [
      ["upload_file", 6, "far", /another process changed it/],
      ["upload_file", 6, "near", /Another process rewrote/],
      ["download_file", 5, "near", /another process changed it/],
      ["download_file", 5, "far", /Another process rewrote/],
    ]) {
      test(`${tool} is refused if the ${side === "far" ? "remote" : "local"} file is rewritten meanwhile`, async (t) => {
        const script = `${sshd.home}/rewriting-${route}-${tool}-${side}`;
        const { port } = await sshd.another(`ForceCommand=. ${script}.sh`);
        const { home, peer, far, near, paths } = await box(t, { port });
        const files = { near: `${near}/file`, far: `${far}/file` };
        for (const [name, file] of Object.entries(files)) writeFileSync(file, `the ${name} version`);
        chmodSync(home.folder, 0o755);
        chmodSync(files[side], 0o666);
        writeFileSync(`${script}.py`, rewritingServer);
        writeFileSync(`${script}.sh`, `exec /usr/bin/python3 ${script}.py ${files[side]} ${packetType}`);
        assert.match(await peer.failure(tool, paths(files.near, files.far, { overwrite: true })), reason);
        for (const [name, file] of Object.entries(files))
          assert.equal(readFileSync(file, "utf8"), name === side ? "other" : `the ${name} version`);
      });
    }

    test("a transfer reports progress, and one that is cancelled or cut leaves the destination as it was", async (t) => {
      const network = await faultyNetwork(t, sshd.port);
      const { home, peer, far, near, paths } = await box(t, { port: network.port });
      await peer.json("upload_file", paths(`${near}/small`, `${far}/small`));
      writeFileSync(`${far}/huge`, "");
      for (const huge of [home.write("near/huge", ""), `${far}/huge`]) truncateSync(huge, 2 ** 36);

      async function begin(name, local, remote) {
        const progressToken = randomBytes(4).toString("hex");
        const args = paths(`${near}/${local}`, `${far}/${remote}`, { overwrite: true });
        const id = peer.send("tools/call", { name, arguments: args, _meta: { progressToken } });
        const { params } = await peer.take((message) => message.params?.progressToken === progressToken);
        assert.ok(params.progress > 0 && params.total === 2 ** 36);
        return id;
      }
      await peer.cancel(await begin("upload_file", "huge", "small"));
      await until(() => readdirSync(far).length === 2);
      const id = await begin("download_file", "small", "huge");
      network.cut();
      assert.match((await peer.reply(id)).result.content[0].text, /was not copied/);
      assert.deepEqual(readdirSync(near), ["huge", "small"]);
      for (const folder of [near, far]) assert.equal(readFileSync(`${folder}/small`, "utf8"), "small");
    });
  });
}
