// plugins/host for real, in a throw-away Debian with systemd: on its own machine, and over SSH.
import assert from "node:assert/strict";
import test from "node:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { Debian, enterRig, noDebian } from "./support/debian.js";
import { makeHome } from "./support/home.js";
import { HostTools, toolsOfHost } from "./support/host.js";
import { testAdvice } from "./support/host_advice.js";
import { testFiles } from "./support/host_files.js";
import { testStandIns } from "./support/host_stand_ins.js";
import { testSystem } from "./support/host_system.js";
import { until } from "./support/wait.js";

enterRig();

/** Three clients of keeper's toolhost. */
async function clients(debian, config) {
  return {
    admin: await debian.connect("keeper", config),
    operator: await debian.connect("keeper", { ...config, stdio: { role: "operator" } }),
    asked: await debian.connect("keeper", { ...config, policy: { approval: "always" } }),
  };
}

async function testKeptRun(debian, machine) {
  const name = `slow-${machine ?? "here"}`;
  await debian.sh(`cd /srv; rm -rf p; mkdir -p p/DEBIAN slow
    printf 'Package: ${name}\\nVersion: 1\\nArchitecture: all\\nMaintainer: -\\nDescription: -\\n' > p/DEBIAN/control
    printf '#!/bin/sh\\ntouch /run/${name}; while [ -e /run/${name} ]; do sleep 0.1; done; echo on\\n' > p/DEBIAN/postinst
    chmod 755 p/DEBIAN/postinst; dpkg-deb -b p slow/p.deb; { cat p/DEBIAN/control; echo Filename: p.deb
    echo Size: $(stat -c %s slow/p.deb); echo SHA256: $(sha256sum < slow/p.deb | cut -c-64); } > slow/Packages
    echo 'deb [trusted=yes] file:/srv/slow ./' > /etc/apt/sources.list.d/slow.list; rm -f /var/lib/apt/lists/*slow*; apt-get update`);
  const { peer } = await debian.connect("keeper");
  const id = peer.send("tools/call", { name: "install_package", arguments: { name, machine } });
  await until(() => debian.sh(`ls /run/${name} || :`));
  peer.cancel(id);
  peer.server.stdin.end();
  await peer.server.ended();
  await debian.sh(`rm /run/${name}`);
  await until(async () => (await debian.sh(`dpkg-query -Wf '\${db:Status-Status}' ${name}`)) === "installed");
}

async function testMounts(debian, host) {
  const path = "/srv/point";
  await debian.sh(`mkdir -p ${path}`);
  const mounted = async () => (await host.call("list_filesystems")).filesystems.find(({ mount }) => mount === path);
  await host.refuses("mount_filesystem", { path, source: "/etc", options: "bind" }, /out of the roots/);
  await host.refuses("mount_filesystem", { path: "/etc", source: "tmpfs" }, /outside the roots/);
  await host.call("mount_filesystem", { path, source: "tmpfs", type: "tmpfs", options: "size=1m" });
  assert.equal((await mounted()).total_bytes, 1 << 20);
  assert.match((await mounted()).options, /nosuid,nodev/);
  await host.call("unmount_filesystem", { path });
  assert.equal(await mounted(), undefined);
}

/** With the official client, the default policy and listing, and a person who approves. */
async function testRescue(t, debian) {
  await debian.sh(
    `cat > /etc/systemd/system/shop.service; runuser -u deploy -- sh -c 'mkdir -p /srv/small/shop/logs
     cat /dev/zero > /srv/small/shop/logs/debug.log' 2> /dev/null || :; systemctl start shop || :`,
    "[Service]\nUser=deploy\nExecStartPre=cp /etc/passwd /srv/small/shop/state\nExecStart=sleep 999\n",
  );
  const cards = [];
  const client = new Client({ name: "tests", version: "1" }, { capabilities: { elicitation: {} } });
  client.setRequestHandler(
    ElicitRequestSchema,
    ({ params }) => (cards.push(params.message), { action: "accept", content: { allow: "once" } }),
  );
  const args = debian.command("guest", { tools: {}, policy: {} });
  await client.connect(new StdioClientTransport({ command: process.env.HOST_EXEC, args, stderr: "ignore" }));
  t.after(() => client.close());
  const listed = (await client.listTools()).tools.map(({ name }) => name);
  const call = async (name, given) => {
    const args = { machine: "server", ...given };
    const result = await client.callTool(
      listed.includes(name) ? { name, arguments: args } : { name: "call_tool", arguments: { name, arguments: args } },
    );
    assert.ok(!result.isError, result.content[0].text);
    return result.structuredContent;
  };
  const problems = async () => (await call("health_report")).findings.map(({ problem }) => problem).join("\n");

  assert.ok(listed.includes("health_report"));
  assert.match(await problems(), /\/srv\/small is 100% full[^]*shop.service has failed/);
  assert.equal((await call("get_service_status", { name: "shop" })).result, "exit-code");
  await until(async () =>
    JSON.stringify(await call("read_journal", { unit: "shop" })).includes("No space left on device"),
  );
  const { largest } = await call("find_largest", { path: "/srv/small" });
  await call("delete_file", { path: largest.find(({ path }) => path.endsWith(".log")).path, permanent: true });
  assert.match((await call("restart_service", { name: "shop" })).note, /active \(running\)/);
  assert.doesNotMatch(await problems(), /small|shop/);
  assert.equal(cards.length, 1);
  assert.match(cards[0], /server \(deploy@127.0.0.1:22\)[^]*debug.log for good|debug.log for good[^]*server \(deploy@/);
}

test("a Debian host", { skip: noDebian }, async (t) => {
  const debian = new Debian(makeHome(t));
  await debian.setUp();
  const remote = await clients(debian, { machine: "server" });

  await t.test("here, with the least sudo rules", async (t) =>
    testSystem(t, { debian, user: "keeper", ...(await clients(debian)) }),
  );
  await t.test("over SSH, with a sudo password", (t) => testSystem(t, { debian, user: "deploy", ...remote }));

  await t.test("advice here", async (t) => testAdvice(t, { debian, user: "keeper", ...(await clients(debian)) }));
  await t.test("advice over SSH", (t) => testAdvice(t, { debian, user: "deploy", ...remote }));

  await t.test("files over SSH", async (t) => {
    const root = "/home/deploy";
    const sh = (script) => debian.sh(`cd ${root}; runuser -u deploy -- sh -es`, script);
    await debian.sh("install -d -o deploy /home/outside; runuser -u deploy -- mkdir -p /home/deploy/.config/toolhost");
    await testFiles(t, {
      root,
      own: ".config/toolhost",
      sh,
      ...(await clients(debian, { machine: "server", roots: ["~"] })),
    });
  });

  await t.test("a file keeps its owner, or stays as it was", async () => {
    await debian.sh(
      "cd /srv/small; mkdir -m 777 open; echo a > open/theirs; chown guest open/theirs; chmod 666 open/theirs",
    );
    const edit = { path: "/srv/small/open/theirs", old_text: "a", new_text: "b" };
    await remote.admin.refuses("edit_file", edit, /Operation not permitted/);
    await (await debian.connect("keeper")).refuses("edit_file", edit, /could not keep its owner/);
    await (await debian.connect("root")).call("edit_file", edit);
    assert.equal(await debian.sh("cd /srv/small/open; stat -c %U theirs; ls -A; cat theirs"), "guest\ntheirs\nb\n");
  });

  await t.test("on an overlay, find_largest counts files and leaves other mounts out", async () => {
    await debian.sh("head -c 9000000 /dev/zero > /srv/large");
    const { largest } = await remote.admin.call("find_largest", { path: "/srv", limit: 200 });
    assert.equal(largest[0].path, "/srv/large");
    assert.ok(!largest.some(({ path }) => path.startsWith("/srv/small")));
  });

  await t.test("a missing privilege is named, with the fix", async () => {
    const guest = await debian.connect("guest");
    await guest.refuses(
      "restart_service",
      { name: "smbd" },
      /`systemctl restart smbd.service` must run as root.*sudoers/s,
    );
    await guest.refuses("read_journal", {}, /group systemd-journal/);
  });

  await t.test("a journal entry that is cut within a stored secret shows none of it", async () => {
    const secret = "abcdefghijklmnopqrstuvwxyz";
    await debian.sh(`runuser -u keeper -- ${debian.toolhost} secret set alphabet`, secret);
    await debian.sh("systemd-cat", `needle${"-".repeat(1980)}${secret}${"-".repeat(50)}\n`);
    const host = await debian.connect("keeper");
    const { message } = await until(async () => (await host.call("read_journal", { pattern: "^needle" })).entries[0]);
    assert.match(message, /^needle-+\[masked\]-+\.\.\. /);
  });

  await t.test("mounts", async () => {
    await testMounts(debian, await debian.connect("root", { wrapper: ["unshare", "--map-root-user", "--mount"] }));
  });

  await t.test("mounts over SSH", async (t) => {
    // The container may mount only in a user namespace, so deploy's logins all enter one.
    const mainPid = "$(systemctl show --value -p MainPID mounts)";
    await debian.sh("systemd-run --unit=mounts --uid=deploy unshare --map-root-user --mount sleep infinity");
    await until(() => debian.sh(`grep -x sleep /proc/${mainPid}/comm || :`));
    await debian.sh(`printf '#!/bin/sh\\nexec nsenter -t %s -U -m --preserve-credentials sh "$@"\\n' ${mainPid} > /opt/enter
      chmod 755 /opt/enter; usermod --shell /opt/enter deploy`);
    t.after(() => debian.sh("usermod --shell /bin/sh deploy"));
    await testMounts(debian, await debian.connect("keeper", { machine: "server" }));
  });

  await t.test("temperatures, from stand-ins for the kernel's files", async () => {
    const root = await debian.connect("root", { wrapper: ["unshare", "--map-root-user", "--mount"] });
    const command = `mount -t tmpfs none /sys/class && mkdir -p /sys/class/hwmon/hwmon0 && cd /sys/class/hwmon/hwmon0 &&
      echo k10temp > name && echo Tctl > temp1_label && echo 91250 > temp1_input`;
    await root.call("run_command", { command });
    assert.deepEqual((await root.call("get_metrics")).temperatures, [{ sensor: "k10temp Tctl", celsius: 91.3 }]);
    assert.match(JSON.stringify(await root.call("health_report")), /k10temp Tctl is at 91/);
  });

  await t.test("a package run outlasts its call and toolhost", () => testKeptRun(debian));
  await t.test("the same over SSH", () => testKeptRun(debian, "server"));
  await t.test("stand-ins", (t) => testStandIns(t, { debian, ...remote }));
  await t.test("a client finds why a disk is full and a service is down, and fixes both", (t) => testRescue(t, debian));

  await t.test("each tool has given a result that fits its schema", async (t) => {
    const names = [...(await toolsOfHost(t)).keys()];
    assert.ok(names.length > 70);
    assert.deepEqual(
      names.filter((name) => !HostTools.succeeded.has(name)),
      [],
    );
  });

  await t.test("it powers off", async () => {
    remote.admin.peer.send("tools/call", { name: "shut_down_machine", arguments: { machine: "server" } });
    await remote.admin.peer.server.ended();
    await until(async () => (await debian.home.run(["true"], { command: process.env.HOST_EXEC })).code !== 0);
  });
});
