// What the tools say when a change does not have the effect that was meant. Only for the Debian rig.
import assert from "node:assert/strict";
import { textOf } from "./peer.js";
import { until } from "./wait.js";

/** `user` is the account that the tools act as. `admin` is never asked, and `asked` always. */
export async function testAdvice(t, { debian, user, admin, asked }) {
  const sh = (script, stdin) => debian.sh(script, stdin);

  await t.test("a Samba login ends with its user", async () => {
    const name = `ann-${user}`;
    const login = () => sh(`smbclient -L //127.0.0.1 -U '${name}%word' 2>&1 || :`);
    const isListed = async () => (await admin.call("list_share_users")).users.includes(name);
    const create = async () => {
      await admin.call("create_system_user", { name, system: true });
      await admin.call("set_share_user", { name, password: "word" });
    };
    await create();
    await admin.refuses("create_system_user", { name }, /update_system_user/);
    await admin.call("lock_system_user", { name });
    assert.match(await login(), /ACCOUNT_DISABLED/);
    await admin.call("lock_system_user", { name, locked: false });
    assert.match(await login(), /Sharename/);
    assert.match(await asked.card("delete_system_user", { name }), /Samba login is removed/);
    await admin.call("delete_system_user", { name });
    assert.equal(await isListed(), false);

    for (const tool of ["remove_share_user", "create_system_user"]) {
      await create();
      await sh(`userdel ${name}`);
      assert.equal(await isListed(), true);
      await admin.call(tool, { name });
      assert.equal(await isListed(), false);
    }
  });

  await t.test("a service that does not stay up", async () => {
    const name = `loop-${user}`;
    await sh(
      `cat > /etc/systemd/system/${name}.service`,
      "[Unit]\nStartLimitIntervalSec=0\n[Service]\nExecStart=sh -c 'sleep 0.3; exit 1'\nRestart=always\n",
    );
    // On a busy machine, it may outlive the moment that the tool waits.
    const restart = () => admin.peer.call("restart_service", { name, machine: admin.machine });
    await until(async () => /did not stay up.*read_journal/.test(textOf(await restart())));
    await until(async () => (await admin.call("get_service_status", { name })).restarts > 1);
    await until(async () =>
      JSON.stringify(await admin.call("health_report")).includes(`${name}.service keeps restarting`),
    );
    await sh(
      `systemctl stop ${name}; rm /etc/systemd/system/${name}.service; systemctl daemon-reload; systemctl reset-failed`,
    );
    assert.doesNotMatch(JSON.stringify(await admin.call("health_report")), /loop-/);
    assert.deepEqual((await admin.call("read_journal", { unit: name, until: "2h" })).entries, []);
    await admin.refuses("read_journal", { unit: "smdb" }, /no system unit smdb.service/);
  });

  await t.test("a deleted file that is still open", async () => {
    const path = "/srv/small/held.log";
    const whileHeld = async (account, check) => {
      await sh(`head -c 3145728 /dev/zero > ${path}; chown ${user} ${path}; chmod 644 ${path}
        systemd-run --unit=holder --collect --uid=${account} -p Type=exec -p StandardInput=file:${path} sleep 999`);
      await check();
      await sh("systemctl stop holder");
      await until(() => sh("systemctl show holder | grep -x LoadState=not-found || :"));
    };
    const erase = async () => (await admin.call("delete_file", { path, permanent: true })).note;
    const survey = async () => (await admin.call("find_largest", { path: "/srv/small" })).note;
    const named = /sleep \(pid \d+, holder.service\) holds 3072 KiB.*restart_service/;
    await whileHeld(user, async () => {
      assert.match(await erase(), named);
      assert.match(await survey(), named);
    });
    await whileHeld("guest", async () => {
      assert.match(await erase(), /not free yet.*lsof/);
      assert.match(await survey(), /KiB of this file system is in no file.*lsof/);
    });
    await whileHeld(user, async () => {
      const { trash_id } = await admin.call("delete_file", { path });
      assert.match(await asked.card("empty_trash", { trash_id }), /Delete 1 item from/);
      assert.match((await admin.call("empty_trash", { trash_id })).note, named);
    });
    await sh(`rm -rf /srv/small/.toolhost-trash; head -c 3145728 /dev/zero > ${path}; chown ${user} ${path}`);
    assert.equal(await erase(), undefined);
    assert.equal(await survey(), undefined);
  });

  await t.test("a share that its users cannot write", async () => {
    const share = { name: "drop", path: `/srv/drop-${user}`, read_only: false, users: ["guest"] };
    await admin.refuses("create_share", share, /make_folder/);
    await sh(`mkdir -m 755 ${share.path}`);
    await admin.refuses("create_share", { ...share, users: ["gust"] }, /no user gust/);
    await admin.refuses("create_share", { ...share, users: ["@gust"] }, /no group gust/);
    assert.match((await admin.call("create_share", share)).note, /not let guest write.*set_permissions/);
    await sh(`chgrp guest ${share.path}; chmod 775 ${share.path}`);
    assert.equal((await admin.call("update_share", share)).note, undefined);
    await admin.call("remove_share", { name: share.name });
  });

  await t.test("errors name the next step", async () => {
    await admin.refuses("install_package", { name: "helo" }, /refresh_packages.*search_packages/);
    await sh("cat > /etc/systemd/system/broken.service", "[Service]\nType=oneshot\nExecStart=false\n");
    await admin.refuses("start_service", { name: "broken" }, /read_journal/);
    await sh("systemctl reset-failed broken");
    const rights = new RegExp(`as ${user}, .*never use sudo`);
    await admin.refuses("write_file", { path: "/srv/apt/new", content: "x" }, rights);
    await admin.refuses("set_permissions", { path: "/srv/apt", mode: "700" }, rights);
    await admin.refuses("set_permissions", { path: "/srv/apt", mode: "700" }, /permissions of '\/srv\/apt'/);
    await sh("cat /dev/zero > /srv/small/filler 2> /dev/null || :");
    await admin.refuses("write_file", { path: "/srv/small/new", content: "x" }, /find_largest.*empty_trash/);
    await sh("truncate -s -300K /srv/small/filler");
    assert.match(JSON.stringify(await admin.call("health_report")), /small is 96% full, with \d+ KiB free/);
    await sh("rm /srv/small/filler");
  });
}
