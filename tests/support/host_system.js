// The tests of the system tools, which must pass alike on this machine and over SSH. Only for the Debian rig.
import assert from "node:assert/strict";
import { until } from "./wait.js";

const names = (items) => items.map(({ name }) => name);

/** `user` is the account that the tools act as. `admin` and `operator` are never asked, and `asked` always. */
export async function testSystem(t, { debian, user, admin, operator, asked }) {
  const sh = (script, stdin) => debian.sh(script, stdin);
  const servers = [admin, await debian.connect("keeper", { machine: admin.machine })];

  await t.test("metrics, processes and ports", async () => {
    const metrics = await admin.call("get_metrics");
    assert.equal(metrics.disks.find(({ mount }) => mount === "/srv/small").total_bytes, 8 << 20);
    assert.equal(metrics.cores, Number(await sh("grep -c ^processor /proc/cpuinfo")));
    assert.equal((await admin.call("get_system_info")).account, user);
    assert.match((await admin.call("get_metrics_history")).note, /only while/);
    const devices = (await sh("lsblk --list --noheadings --exclude=1 --output=PATH")).split("\n").filter(Boolean);
    const disks = await admin.all("list_disks", "disks");
    assert.deepEqual(new Set(disks.map(({ device }) => device)), new Set(devices));
    assert.ok((await admin.call("list_listening_ports")).ports.some(({ port }) => port === 22));
    assert.ok((await admin.call("list_filesystems")).filesystems.some(({ mount }) => mount === "/srv/small"));

    await sh(`systemd-run --unit=nap-${user} sleep 12345`);
    const { pid } = await until(
      async () => (await admin.call("list_top_processes", { match: "sleep 12345" })).processes[0],
    );
    assert.match(await asked.card("signal_process", { pid }), /kill -s TERM \d+[^]*root .*sleep 12345/);
    await admin.call("signal_process", { pid });
    await until(() => sh(`test ! -e /proc/${pid} && echo gone || :`));
  });

  for (const scope of ["system", "user"]) {
    await t.test(`${scope} services, timers and their journal`, async () => {
      const name = `${user}-${scope}`;
      const unit = { name, scope };
      await sh(
        `cat > /etc/systemd/${scope}/${name}.service`,
        `[Service]\nExecStart=sh -c 'for i in $$(seq 9); do echo line $$i; done; echo "<3>bad"; exec sleep 999'\n[Install]\nWantedBy=default.target\n`,
      );
      await sh(`cat > /etc/systemd/${scope}/${name}.timer`, "[Timer]\nOnCalendar=yearly\n");
      const listed = async () => (await admin.call("list_system_services", { scope, match: name })).services[0];
      assert.equal((await listed()).state, "inactive");
      assert.match((await operator.call("start_service", unit)).note, /is now active/);
      await operator.call("enable_service", unit);
      assert.deepEqual([(await listed()).state, (await listed()).at_boot], ["active", "enabled"]);

      const read = (args) => operator.call("read_journal", { unit: name, scope, ...args });
      const messages = (page) => page.entries.map(({ message }) => message);
      await until(async () => messages(await read({ priority: "err" })).includes("bad"));
      const last = await read({ pattern: "^line", limit: 2 });
      assert.deepEqual(messages(last), ["line 8", "line 9"]);
      const older = await read({ pattern: "^line", limit: 3, cursor: last.first_cursor, older: true });
      assert.deepEqual(messages(older), ["line 5", "line 6", "line 7"]);
      assert.deepEqual(messages(await read({ cursor: older.cursor, limit: 1 })), ["line 8"]);
      assert.deepEqual(messages(await read({ cursor: last.cursor, priority: "err" })), ["bad"]);
      assert.deepEqual(messages(await read({ until: "2h" })), []);
      assert.deepEqual(messages(await read({ since: last.entries[0].time, pattern: "line 9" })), ["line 9"]);
      await operator.refuses("read_journal", { since: "whenever" }, /Failed to parse/);

      const { pid } = await admin.call("get_service_status", unit);
      await sh(`printf '[Unit]\\nDescription=Edited\\n' >> /etc/systemd/${scope}/${name}.service`);
      await operator.call("restart_service", unit);
      const restarted = await admin.call("get_service_status", unit);
      assert.deepEqual([restarted.pid === pid, restarted.description], [false, "Edited"]);
      await operator.call("disable_service", unit);
      assert.match((await operator.call("stop_service", unit)).note, /inactive .* disabled/);
      await operator.call("start_service", { name: `${name}.timer`, scope });
      const { timers } = await admin.call("list_timers", { scope });
      assert.match(timers.find((timer) => timer.name === `${name}.timer`).next, /-01-01T|-12-31T/);
    });
  }

  await t.test("an operator cannot reach power or the way in through a unit", async () => {
    for (const name of ["ssh", "sshd", "poweroff.target", "systemd-reboot", "debug-shell"]) {
      await operator.refuses("restart_service", { name }, /needs the admin role/);
    }
    for (const name of ["ss*", "--all", "/tmp/x.service", "a b"])
      await operator.refuses("stop_service", { name }, /one unit/);
    await operator.refuses("start_service", { name: "nothing" }, /no system unit nothing.service/);
  });

  await t.test("packages and updates", async () => {
    await operator.call("refresh_packages");
    assert.equal((await admin.call("search_packages", { query: "hello" })).packages[0].name, "hello");
    for (const name of ["./x.deb", "x.deb", "-oAPT::x=1", "sudo-", "hello=1", "hell?", "~i", "a b"]) {
      await operator.refuses("install_package", { name }, /expected a package's name/);
    }
    await operator.refuses("install_package", { name: "hel.o" }, /Unable to locate package/);
    assert.match(await asked.card("install_package", { name: "cron" }), /Install cron-daemon-common/);
    await operator.call("install_package", { name: "hello" });
    assert.equal(await sh("hello"), "Hello, world!\n");
    assert.equal((await admin.call("show_package", { name: "hello" })).installed, true);
    await admin.call("remove_package", { name: "hello" });
    assert.deepEqual((await admin.call("list_packages", { match: "hello" })).packages, []);

    // Two installed packages with newer versions. The urgent one has a config file that the user has changed.
    await sh(`cd /srv; make() { rm -rf p; mkdir -p p/DEBIAN p/etc $3; echo $2 > p/etc/$1; echo /etc/$1 > p/DEBIAN/conffiles
        printf 'Package: %s\\nVersion: %s\\nArchitecture: all\\nMaintainer: -\\nDescription: -\\n' $1 $2 > p/DEBIAN/control
        dpkg-deb -Znone -b p $3/$1.deb; { cat p/DEBIAN/control; echo Filename: $1.deb
        echo Size: $(stat -c %s $3/$1.deb); echo SHA256: $(sha256sum < $3/$1.deb | cut -c-64); } > $3/Packages; }
      make urgent-${user} 1 old; make plain-${user} 1 old; dpkg -i old/*-${user}.deb; echo mine > /etc/urgent-${user}
      make urgent-${user} 2 security; make plain-${user} 2 updates
      cd security; printf 'Label: Debian-Security\\nDate: %s\\nSHA256:\\n %s %s Packages\\n' "$(date -uR)" \
        $(sha256sum < Packages | cut -c-64) $(stat -c %s Packages) > Release
      printf 'deb [trusted=yes] file:/srv/%s ./\\n' security updates > /etc/apt/sources.list.d/more.list; rm -f /var/lib/apt/lists/*_*`);
    await operator.call("refresh_packages");
    const pending = async () =>
      (await admin.call("list_updates")).updates.map((one) => [one.name, one.available, one.security]);
    assert.deepEqual(await pending(), [
      [`plain-${user}`, "2", false],
      [`urgent-${user}`, "2", true],
    ]);
    assert.match(JSON.stringify((await admin.call("health_report")).findings), /Security updates pending: 1/);
    await admin.call("apply_updates", { security_only: true });
    assert.deepEqual(await pending(), [[`plain-${user}`, "2", false]]);
    assert.equal(await sh(`cat /etc/urgent-${user}; touch /run/reboot-required`), "mine\n");
    assert.match((await admin.call("apply_updates")).note, /reboot is needed/);
    await sh("rm /run/reboot-required");
    assert.deepEqual(await admin.call("list_updates"), { updates: [], total: 0, manager: "apt", reboot_needed: false });
  });

  await t.test("users, groups and keys", async () => {
    const name = `pat-${user}`;
    const listed = async () => (await admin.call("list_system_users")).users.find((one) => one.name === name);
    await admin.refuses("create_system_user", { name, comment: "a\nroot::0:0::/:" }, /one line/);
    await admin.refuses("create_system_user", { name: "-r" }, /expected a name/);
    await admin.call("create_system_group", { name: "team" });
    await admin.call("create_system_user", { name, comment: "Pat O'Neil", groups: ["team"], password: "pass word" });
    await admin.refuses("update_system_user", { name, password: "x\nroot:y" }, /one line/);
    await admin.call("update_system_user", { name, shell: "/bin/sh", groups: ["audio"], remove_groups: ["team"] });
    await sh(`usermod --comment deploy-password ${name}`);
    await admin.refuses("update_system_user", { name, comment: "[masked] Jr" }, /holds a stored secret/);
    await admin.call("update_system_user", { name, comment: "Pat O'Neil" });
    await admin.call("update_system_group", { name: "team", add_members: [name], new_name: "crew" });
    const { comment, shell, groups, password_locked } = await listed();
    assert.deepEqual([comment, shell, groups, password_locked], ["Pat O'Neil", "/bin/sh", ["audio", "crew"], false]);
    assert.ok(names((await admin.call("list_system_groups")).groups).includes("crew"));

    const key = (await sh(`ssh-keygen -qt ed25519 -N '' -C 'a laptop' -f /root/${name}; cat /root/${name}.pub`)).trim();
    const logsIn = async () =>
      (await sh(
        `ssh -i /root/${name} -oUserKnownHostsFile=/etc/ssh/known -oBatchMode=yes ${name}@127.0.0.1 echo in || :`,
      )) === "in\n";
    for (const bad of [`${key}\n${key}`, `command="id" ${key}`, "ssh-ed25519 AAAA"]) {
      await admin.refuses("add_authorized_key", { name, key: bad }, /one line from a .pub file/);
    }
    await sh(`runuser -u ${name} -- sh -c 'mkdir -m 700 ~/.ssh; printf "# mine" > ~/.ssh/authorized_keys'`);
    await admin.call("add_authorized_key", { name, key });
    assert.match((await admin.call("add_authorized_key", { name, key })).action, /already/);
    await admin.call("lock_system_user", { name });
    assert.equal(await logsIn(), false);
    await admin.call("lock_system_user", { name, locked: false });
    assert.equal(await logsIn(), true);
    await sh(`sed -i '2s/$/\\r/' ~${name}/.ssh/authorized_keys`);
    const [{ fingerprint, ...rest }] = (await admin.call("list_authorized_keys", { name })).keys;
    assert.deepEqual(rest, { type: "ED25519", comment: "a laptop", has_options: false });
    await admin.call("remove_authorized_key", { name, fingerprint });
    assert.equal(await sh(`cat ~${name}/.ssh/authorized_keys; systemctl stop user-$(id -u ${name}).slice`), "# mine\n");

    // Two servers add keys at once, to a file with a Latin-1 comment and root's group.
    const keyFile = `~${name}/.ssh/authorized_keys`;
    await sh(`printf '# caf\\351\\n' > ${keyFile}; chgrp root ${keyFile}`);
    const generateKey = async (file) => (await sh(`ssh-keygen -qt ed25519 -N '' -f ${file}; cat ${file}.pub`)).trim();
    const keys = await Promise.all([1, 2, 3, 4].map((index) => generateKey(`/root/${name}-${index}`)));
    await Promise.all(keys.map((key, index) => servers[index % 2].call("add_authorized_key", { name, key })));
    assert.deepEqual((await sh(`tail -n +2 ${keyFile}`)).trim().split("\n").sort(), keys.sort());
    assert.equal(atob(await sh(`head -n 1 ${keyFile} | base64`)), "# caf\xe9\n");

    for (const vital of ["root", user]) await admin.refuses("delete_system_user", { name: vital }, /shut the way in/);
    await admin.call("delete_system_user", { name, remove_home: true });
    await admin.call("delete_system_group", { name: "crew" });
    assert.equal(
      await sh(`getent passwd ${name}; getent group crew; ls -d /home/${name}`.replaceAll(";", " ||") + " || :"),
      "",
    );
  });

  await t.test("Samba shares", async () => {
    const before = await sh(`install -d -o guest '/srv/my files'; cat /etc/samba/smb.conf`);
    const share = { name: "Family", path: "/srv/my files", users: ["guest"] };
    for (const comment of ["a\n[evil]", "a\\", "%U"])
      await admin.refuses("create_share", { ...share, comment }, /one line/);
    for (const name of ["a]\n[b", "Global"]) await admin.refuses("create_share", { ...share, name }, /^name:/);
    await admin.refuses("create_share", { ...share, path: "/etc" }, /outside the roots/);
    await admin.refuses("remove_share", { name: "print$" }, /user's own/);
    await sh(`echo 'read only = perhaps' >> /etc/samba/smb.conf`);
    await admin.refuses("create_share", share, /testparm.* failed/);
    await sh("cat > /etc/samba/smb.conf", before);

    assert.match(await asked.card("create_share", share), /path = \/srv\/my files/);
    await admin.call("create_share", { ...share, comment: "Photos; and more" });
    await admin.call("set_share_user", { name: "guest", password: "smb word" });
    assert.deepEqual((await admin.call("list_share_users")).users, ["guest"]);
    const upload = () =>
      sh(`smbclient //127.0.0.1/family -U 'guest%smb word' -c 'put /etc/hostname ${user}' 2>&1 || :`);
    assert.match(await upload(), /ACCESS_DENIED/);
    await admin.call("update_share", { name: "family", read_only: false });
    assert.match(await upload(), /putting file/);
    const { shares } = await admin.call("list_shares");
    const expected = {
      ...share,
      comment: "Photos; and more",
      read_only: false,
      guests: false,
      browseable: true,
      managed: true,
    };
    assert.deepEqual(
      shares.filter(({ managed }) => managed),
      [expected],
    );

    // Keys that a person has added: in other spellings, over two lines, and saved on Windows.
    const added =
      '   Comment = "Photos; and more"\n   Writable = yes\n   public = yes\n   Valid Users = guest, \\\n      "@home users"\n';
    await sh("cat >> /etc/samba/toolhost.conf; sed -i 's/$/\\r/' /etc/samba/toolhost.conf", added);
    await admin.call("update_share", { name: "Family", read_only: true, guests: false });
    assert.deepEqual(
      (await admin.call("list_shares")).shares.filter(({ managed }) => managed),
      [{ ...expected, read_only: true, users: ["guest", "@home users"] }],
    );
    assert.match(await upload(), /ACCESS_DENIED/);

    // Two servers create shares at once, and keep a person's comment.
    await sh("sed -i 's/^ *path/# Mine\\n&/' /etc/samba/toolhost.conf");
    const shareNames = ["one", "two", "three", "four"];
    await Promise.all(shareNames.map((name, index) => servers[index % 2].call("create_share", { ...share, name })));
    assert.match(await sh("cat /etc/samba/toolhost.conf"), /# Mine\n +path/);
    for (const name of shareNames) await admin.call("remove_share", { name });

    await sh("cp /etc/samba/toolhost.conf /root; printf '   comment = caf\\351\\n' >> /etc/samba/toolhost.conf");
    await admin.refuses("update_share", { name: "Family", guests: true }, /toolhost.conf is not UTF-8/);
    await sh("sed 's/Photos/deploy-password/' /root/toolhost.conf > /etc/samba/toolhost.conf");
    await admin.refuses("update_share", { name: "Family", comment: "[masked]; and less" }, /holds a stored secret/);

    await admin.call("remove_share", { name: "Family" });
    assert.match(await upload(), /BAD_NETWORK_NAME/);
    await admin.call("remove_share_user", { name: "guest" });
    const after = await sh("cat /etc/samba/smb.conf");
    assert.ok(after.startsWith(before));
    assert.equal(after.match(/toolhost.conf/g).length, 1);
  });

  await t.test("network", async () => {
    assert.ok((await admin.call("list_interfaces")).interfaces[0].addresses.includes("127.0.0.1/8"));
    const added = await sh("ip -o route show table all | grep -vc 'table local' || :");
    assert.equal((await admin.call("list_routes")).total, Number(added));
    assert.ok((await operator.call("lookup_dns", { name: "debian-host" })).addresses.includes("127.0.0.1"));
    await sh(`dnsmasq --no-resolv --bind-interfaces --listen-address=127.0.0.53 --mx-host=lab.test,mail.lab.test,5 \
      --local=/test/ --pid-file=/run/dns.pid`);
    const ask = (name) => operator.call("lookup_dns", { name, type: "MX", server: "127.0.0.53" });
    assert.equal((await ask("lab.test")).records[0].value, "5 mail.lab.test.");
    assert.deepEqual(await ask("none.test"), { status: "NXDOMAIN", records: [] });
    await sh("kill $(cat /run/dns.pid)");

    const listen = `$s = IO::Socket::INET->new(LocalAddr => "127.0.0.1:9009", Proto => "udp"); $s->recv($p, 200); print unpack "H*", $p`;
    const packet = sh(`perl -MIO::Socket::INET -e '${listen}'`);
    await until(async () => (await admin.call("list_listening_ports")).ports.some(({ port }) => port === 9009));
    await operator.call("wake_on_lan", { mac: "00-11-22-AA-BB-CC", address: "127.0.0.1", port: 9009 });
    assert.equal(await packet, "ff".repeat(6) + "001122aabbcc".repeat(16));
  });

  await t.test("a scheduled reboot, the host name and the time zone", async () => {
    const scheduled = async () => (await admin.call("get_system_info")).scheduled?.action;
    await admin.call("reboot_machine", { in_minutes: 60 });
    assert.equal(await scheduled(), "reboot");
    await admin.call("shut_down_machine", { in_minutes: 90 });
    assert.equal(await scheduled(), "poweroff");
    await admin.call("cancel_shutdown");
    assert.equal(await scheduled(), undefined);

    await admin.refuses("set_hostname", { name: "a\nb" }, /expected up to 64/);
    // The container may not rename its kernel's host, so this sets the name that the kernel has.
    await sh("echo old > /etc/hostname");
    await admin.call("set_hostname", { name: "debian-host" });
    assert.equal(await sh("cat /etc/hostname"), "debian-host\n");
    await admin.refuses("set_timezone", { name: "Europe/Pariss" }, /Did you mean "Europe\/Paris"/);
    const zone = user === "keeper" ? "Europe/Paris" : "Asia/Tokyo";
    await admin.call("set_timezone", { name: zone.toLowerCase() });
    assert.equal((await admin.call("get_system_info")).timezone, zone);
  });
}
