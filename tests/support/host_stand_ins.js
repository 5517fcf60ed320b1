// Programs that cannot run in the Debian rig, as stand-ins that follow their documented output.
import assert from "node:assert/strict";

/** Each answers by a shell pattern for its arguments, with text and perhaps an exit code. */
const programs = {
  dnf: {
    "*--upgrades*--security": "openssl\t1:3.2.2-9.fc41\n\n",
    "*--upgrades*": "openssl\t1:3.2.2-9.fc41\n\ntree\t2.2.1-1.fc41\n\n",
    "*repoquery*": "tree\tFile system tree viewer\n\n",
    "*info*": "Name : tree\n",
  },
  rpm: { "-qa*": "tree\t2.1.1-4.fc41\tFile system tree viewer\n" },
  pacman: {
    "-Ss*": "extra/tree 2.2.1-1 [installed]\n    A directory listing program\n",
    "-Q": "tree 2.1.1-4\n",
    "-Si*": "Name : tree\n",
  },
  checkupdates: { "*": "tree 2.1.1-4 -> 2.2.1-1\n" },
  brew: {
    "search*": "tree\n",
    "list*": "tree 2.1.0 2.1.1\n",
    "outdated*": "tree (2.1.1) < 2.2.1\n",
    "info*": "==> tree: stable 2.2.1\n",
  },
  lsblk: {
    "*": {
      blockdevices: [
        {
          path: "/dev/sda",
          type: "disk",
          size: 4096,
          model: "Disk",
          children: [{ path: "/dev/sda1", type: "part", mountpoint: null }],
        },
      ],
    },
  },
  smartctl: {
    "--scan*": {
      devices: ["sda", "sdb", "sdc", "nvme0"].map((name) => ({
        name: `/dev/${name}`,
        type: name[0] === "s" ? "scsi" : "nvme",
      })),
    },
    "*=auto?/dev/sda": [
      {
        smart_status: { passed: false },
        ata_smart_attributes: {
          table: [
            { id: 5, name: "Reallocated_Sector_Ct", raw: { value: 65560, string: "24 (0 1)" } },
            { id: 9, name: "Power_On_Hours", raw: { value: 7, string: "7" } },
          ],
        },
      },
      8,
    ],
    "*/dev/sdb": [{ smartctl: { messages: [{ string: "Device is in STANDBY mode, exit(2)" }] } }, 2],
    "*/dev/sdc": { smart_status: { passed: true }, scsi_grown_defect_list: 3 },
    "*/dev/nvme0": {
      smart_status: { passed: true },
      temperature: { current: 41 },
      nvme_smart_health_information_log: { percentage_used: 3, media_errors: 0 },
    },
  },
  tailscale: {
    "status*": {
      BackendState: "Running",
      Health: null,
      Self: { HostName: "box", DNSName: "box.example.ts.net.", TailscaleIPs: ["100.64.0.1"] },
      Peer: { "nodekey:1": { HostName: "phone", Online: true, LastSeen: "0001-01-01T00:00:00Z", CurAddr: "" } },
    },
    "serve?status*": {
      TCP: { 443: { HTTPS: true } },
      Web: { "box.example.ts.net:443": { Handlers: { "/": { Proxy: "http://127.0.0.1:3000" } } } },
      Foreground: {
        session: { TCP: { 10000: { TCPForward: "127.0.0.1:22" } }, AllowFunnel: { "box.example.ts.net:10000": true } },
      },
    },
  },
};

function scriptOf(answers) {
  const cases = Object.entries(answers).map(([pattern, answer]) => {
    const [output, code = 0] = [answer].flat();
    return `${pattern}) printf %s '${typeof output === "string" ? output : JSON.stringify(output)}'; exit ${code};;`;
  });
  // Opening /dev/stdin is sure to work only on a plain pipe.
  return `#!/bin/sh
    case "$*" in *file:/dev/stdin*) readlink /proc/$$/fd/0 | grep -q ^pipe: || exit 1; input=$(cat /dev/stdin);; esac
    echo "$(id -un): \${0##*/} $*$input" >> /tmp/ran
    case "$*" in ${cases.join("\n")} esac`;
}

export async function testStandIns(t, { debian, admin }) {
  await admin.refuses("get_smart_health", {}, /smartctl is not installed on server. Install the package smartmontools/);
  for (const [name, answers] of Object.entries(programs)) {
    await debian.sh(`cat > /usr/local/bin/${name}; chmod 755 /usr/local/bin/${name}`, scriptOf(answers));
  }
  await debian.sh("echo 'keeper ALL=(root) NOPASSWD: /usr/local/bin/tailscale' > /etc/sudoers.d/stand-in");
  await debian.sh("install -m 666 /dev/null /tmp/ran");
  const lastRun = async (name, args) => (
    await admin.call(name, args),
    debian.sh("grep -v needs-restarting /tmp/ran | tail -n 1")
  );

  const managers = {
    dnf: ["root: dnf install -y tree", "root: dnf remove -y tree", "root: dnf upgrade -y"],
    pacman: [
      "root: pacman -S --noconfirm --needed tree",
      "root: pacman -R --noconfirm tree",
      "root: pacman -Syu --noconfirm",
    ],
    brew: [
      "deploy: brew install --formula tree",
      "deploy: brew uninstall --formula tree",
      "deploy: brew upgrade --formula",
    ],
  };
  for (const [manager, [install, remove, upgrade]] of Object.entries(managers)) {
    await t.test(manager, async () => {
      const { packages } = await admin.call("search_packages", { manager, query: "tree" });
      assert.deepEqual(
        packages.map(({ name }) => name),
        ["tree"],
      );
      assert.match((await admin.call("show_package", { manager, name: "tree" })).installed_version, /^2\.1\.1/);
      const { updates } = await admin.call("list_updates", { manager });
      assert.match(updates.at(-1).available, /^2\.2\.1/);
      assert.deepEqual(
        updates.map(({ security }) => security),
        manager === "dnf" ? [true, false] : [undefined],
      );
      assert.equal(await lastRun("install_package", { manager, name: "tree" }), `${install}\n`);
      assert.equal(await lastRun("remove_package", { manager, name: "tree" }), `${remove}\n`);
      assert.equal(await lastRun("apply_updates", { manager }), `${upgrade}\n`);
    });
  }

  await t.test("disks and SMART", async () => {
    assert.deepEqual((await admin.call("list_disks")).disks[1], {
      device: "/dev/sda1",
      type: "part",
      parent: "/dev/sda",
    });
    assert.deepEqual((await admin.call("get_smart_health", { device: "/dev/nvme0" })).disks, [
      { device: "/dev/nvme0", passed: true, celsius: 41 },
    ]);
    const { findings, unchecked } = await admin.call("health_report");
    assert.equal(
      findings.find(({ problem }) => problem.includes("sda")).problem,
      "/dev/sda: it reports that it is failing; Reallocated_Sector_Ct is 24.",
    );
    assert.equal(findings.find(({ problem }) => problem.includes("sdc")).severity, "warning");
    assert.match(unchecked["smart /dev/sdb"], /STANDBY/);
  });

  await t.test("Tailscale", async () => {
    assert.deepEqual((await admin.call("get_tailscale_status")).serves, [
      { address: "box.example.ts.net:443/", public: false, proxy: "http://127.0.0.1:3000" },
      { address: "box.example.ts.net:10000", public: true, proxy: "127.0.0.1:22" },
    ]);
    assert.deepEqual((await admin.call("list_tailscale_peers")).peers, [
      { name: "phone", addresses: [], online: true, is_exit_node: false, offers_exit: false },
    ]);
    assert.equal(await lastRun("tailscale_up"), "root: tailscale up\n");
    for (const machine of ["server", undefined]) {
      assert.equal(
        await lastRun("tailscale_up", { auth_key: `key-${machine}`, machine }),
        `root: tailscale up --auth-key=file:/dev/stdinkey-${machine}\n`,
      );
    }
    assert.equal(await lastRun("tailscale_down"), "root: tailscale down --accept-risk=lose-ssh\n");
    assert.match(
      await lastRun("tailscale_serve", { port: 3000 }),
      /serve --bg --yes --https=443 --set-path=\/ http:\/\/127.0.0.1:3000/,
    );
  });
  await debian.sh("rm /usr/local/bin/*");
}
