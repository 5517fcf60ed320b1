// What must work alike on Docker and Podman.
import assert from "node:assert/strict";
import { readFileSync, statSync } from "node:fs";
import { test } from "node:test";
import { containersOf, docker, engineClient, image, inspected, registry, runScript, service } from "./engine.js";
import { audit } from "./owner.js";
import { until } from "./wait.js";

export function testBasics() {
  test("a container is created, inspected, stopped, started, renamed and removed", async (t) => {
    const peer = await engineClient(t);
    const made = await peer.json("create_container", {
      name: "life",
      image,
      command: ["sh", "-c", "echo $DB_PASSWORD $MODE; mkdir /w; echo hi > /w/index.html; exec httpd -f -h /w"],
      env: { DB_PASSWORD: "example", MODE: "quick" },
      ports: ["18080:80"],
    });
    assert.deepEqual([made.state, made.ports], ["running", ["127.0.0.1:18080->80/tcp"]]);
    const page = await until(() => fetch("http://127.0.0.1:18080").catch(() => false));
    assert.equal(await page.text(), "hi\n");

    const container = "life";
    const { containers } = await peer.json("list_containers", { filter: "LIFE" });
    assert.deepEqual([containers.length, containers[0].state, containers[0].ports], [1, "running", made.ports]);
    for (const detail of [false, true]) {
      const text = await peer.text("inspect_container", { container, detail });
      assert.match(text, /DB_PASSWORD=\[masked\]/);
      assert.doesNotMatch(text, /example|quick/);
    }
    assert.match(await peer.text("inspect_container", { container, reveal: true }), /DB_PASSWORD=example/);
    assert.equal((await peer.json("container_logs", { container })).logs, "[masked] quick");
    assert.equal((await peer.json("container_logs", { container, pattern: "^exa" })).lines, 0);
    assert.match(await peer.text("container_processes", { container }), /httpd -f/);

    assert.equal((await peer.json("pause_container", { container })).state, "paused");
    assert.equal((await peer.json("pause_container", { container, paused: false })).state, "running");
    assert.match(await peer.failure("remove_container", { container }), /life is running. Stop it first/);
    assert.equal((await peer.json("stop_container", { container, timeout_seconds: 0 })).state, "exited");
    assert.equal((await peer.json("start_container", { container })).state, "running");
    assert.equal((await peer.json("start_container", { container })).state, "running");
    assert.equal((await peer.json("restart_container", { container, timeout_seconds: 0 })).state, "running");
    assert.match(await peer.text("container_events", { container }), /"action":"restart"/);
    assert.equal((await peer.json("rename_container", { container, new_name: "life2" })).name, "life2");
    await peer.json("remove_container", { container: "life2", force: true });
    assert.equal(await docker("ps", "-aq", "--filter", "name=life"), "");
  });

  test("logs are the same plain text with and without a terminal", async (t) => {
    const peer = await engineClient(t);
    for (const [name, ...options] of [["plain"], ["terminal", "-t"]]) {
      await runScript(name, String.raw`printf '\033[31mhello\033[0m\ncaf\351\n'`, ...options);
      await docker("wait", name);
      const read = () => peer.json("container_logs", { container: name });
      await until(async () => (await read()).lines === 2);
      assert.equal((await read()).logs, "hello\ncaf\uFFFD");
    }
  });

  test("exec gives both streams and the exit code, and takes input", async (t) => {
    const peer = await engineClient(t);
    await runScript("shell", "sleep 600");
    const exec = (args) => peer.json("exec_in_container", { container: "shell", ...args });
    const { exit_code, stdout, stderr } = await exec({
      command: "echo $A; pwd >&2; exit 3",
      env: { A: "a b" },
      cwd: "/tmp",
    });
    assert.deepEqual([exit_code, stdout, stderr], [3, "a b\n", "/tmp\n"]);
    assert.equal((await exec({ argv: ["echo", "$(id); 'x'"] })).stdout, "$(id); 'x'\n");
    assert.equal((await exec({ argv: ["wc", "-c"], stdin: "x".repeat(900_000) })).stdout, "900000\n");
    assert.equal((await exec({ argv: ["id", "-un"], user: "nobody" })).stdout, "nobody\n");
    await exec({ argv: ["true"], env: { DB_PASSWORD: "hunter22" } });
    assert.doesNotMatch(JSON.stringify(await audit(peer.home)), /hunter22/);
  });

  test("files and folders are copied in and out", async (t) => {
    const peer = await engineClient(t);
    const { home } = peer;
    await runScript("files", "sleep 600");
    home.write("files/site/déjà vu/a.txt", "one");
    const copy = (tool, source, destination, more) => [tool, { container: "files", source, destination, ...more }];
    await peer.json(...copy("copy_to_container", home.path("files/site"), "/tmp/"));
    await peer.json(...copy("copy_to_container", home.path("files/site/déjà vu/a.txt"), "/tmp/site/b.txt"));
    await docker("exec", "files", "ln", "-s", "/etc", "/tmp/site/link");

    const back = await peer.json(...copy("copy_from_container", "/tmp/site", home.path("files/back")));
    assert.deepEqual([back.files, back.left_out], [2, "link"]);
    assert.equal(readFileSync(home.path("files/back/déjà vu/a.txt"), "utf8"), "one");
    const taken = home.write("files/taken", "mine");
    assert.match(await peer.failure(...copy("copy_from_container", "/tmp/site/b.txt", taken)), /exists already/);
    await peer.json(...copy("copy_from_container", "/tmp/site/b.txt", taken, { overwrite: true }));
    assert.equal(readFileSync(taken, "utf8"), "one");
    assert.match(
      await peer.failure(...copy("copy_from_container", "/tmp/site", home.path("out"))),
      /outside the roots/,
    );
    assert.match(
      await peer.failure(...copy("copy_to_container", home.write("private", ""), "/tmp/")),
      /outside the roots/,
    );
  });

  test("an image is tagged, pulled and removed", async (t) => {
    const peer = await engineClient(t);
    const other = `${registry}/other:1`;
    await peer.json("tag_image", { image, tag: other });
    await docker("push", other);
    await peer.json("remove_image", { image: other });
    assert.equal((await peer.json("list_images", { filter: "other" })).total, 0);
    assert.equal((await peer.json("pull_image", { image: other })).changed, true);
    assert.equal((await peer.json("pull_image", { image: other })).changed, false);
    assert.ok((await peer.json("inspect_image", { image: other })).tags.includes(other));
    assert.ok((await peer.json("inspect_image", { image: other, detail: true })).detail.RepoTags.includes(other));
    assert.match(await peer.failure("pull_image", { image: `${registry}/absent` }), /Cannot pull .*absent/);
  });

  test("an image is built, and a step that fails is an error", async (t) => {
    const peer = await engineClient(t);
    peer.home.write("files/app/note", "hello");
    peer.home.write("files/app/Dockerfile", `FROM ${image}\nARG FILE\nCOPY $FILE /made`);
    const build = (FILE) => [
      "build_image",
      { context: peer.home.path("files/app"), tag: "basic:1", build_args: { FILE } },
    ];
    await peer.json(...build("note"));
    assert.equal(await docker("run", "--rm", "--network=none", "basic:1", "cat", "/made"), "hello");
    assert.match(await peer.failure(...build("absent")), /The build failed.*absent/s);
  });

  test("a network is made, joined, left and removed", async (t) => {
    const peer = await engineClient(t);
    await runScript("member", "sleep 600");
    await peer.json("create_network", { name: "club" });
    assert.match(await peer.failure("create_network", { name: "club" }), /already/);
    const link = { network: "club", container: "member" };
    assert.ok((await peer.json("connect_network", link)).networks.includes("club"));
    assert.deepEqual(Object.keys((await peer.json("inspect_network", { network: "club" })).containers), ["member"]);
    assert.equal((await peer.json("inspect_network", { network: "club", detail: true })).detail.Name, "club");
    assert.match(await peer.failure("remove_network", { network: "club" }), /used by member/);
    assert.ok(!(await peer.json("disconnect_network", link)).networks.includes("club"));
    await peer.json("remove_network", { network: "club" });
    assert.equal((await peer.json("list_networks", { filter: "club" })).total, 0);
  });

  test("a volume is backed up and restored with its owners and modes", async (t) => {
    const peer = await engineClient(t);
    const inVolume = (name, script) =>
      docker("run", "--rm", "--network=none", "-v", `${name}:/v`, image, "sh", "-c", script);
    const listing = "cd /v; stat -c '%n %u %a' . d d/f; cat d/f";
    await peer.json("create_volume", { name: "precious" });
    await inVolume("precious", "mkdir /v/d; echo data > /v/d/f; chmod 600 /v/d/f; chmod 700 /v; chown -R 70 /v");
    const file = peer.home.path("files/backups/precious.tar");
    await peer.json("backup_volume", { volume: "precious", file });
    assert.equal(statSync(file).mode & 0o777, 0o600);
    assert.match(await peer.failure("backup_volume", { volume: "precious", file }), /exists already/);
    assert.match(await peer.failure("backup_volume", { volume: "precious", file: `${file}.gz` }), /plain tar/);

    const cut = peer.home.write("files/cut.tar", readFileSync(file).subarray(0, 1200));
    assert.match(await peer.failure("restore_volume", { volume: "revived", file: cut }), /archive/);
    assert.equal((await peer.json("list_volumes", { filter: "revived" })).total, 0);
    await peer.json("restore_volume", { volume: "revived", file });
    assert.equal(await inVolume("revived", listing), ". 70 700\nd 70 755\nd/f 70 600\ndata");
    await peer.home.output(["-czf", "files/more.tgz", "-C", "files", "cut.tar"], { command: "tar" });
    await peer.json("restore_volume", { volume: "revived", file: peer.home.path("files/more.tgz") });
    assert.equal(await inVolume("revived", "ls /v"), "cut.tar\nd");
    assert.deepEqual((await peer.json("inspect_volume", { volume: "revived" })).used_by, []);
    assert.equal((await peer.json("inspect_volume", { volume: "revived", detail: true })).detail.Name, "revived");
    await peer.json("remove_volume", { volume: "revived" });
    assert.match(await peer.failure("inspect_volume", { volume: "revived" }), /There is no volume/);
  });

  test("a stack is deployed, stopped, started and removed", async (t) => {
    const peer = await engineClient(t);
    const stack = "basic";
    const idle = service("echo up; sleep 600", { healthcheck: undefined });
    const { services } = await peer.json("deploy_stack", { stack, compose: JSON.stringify({ services: { idle } }) });
    assert.equal((await inspected(services[0].name)).State.Running, true);
    assert.equal((await peer.json("stack_logs", { stack })).logs, "up");
    assert.equal((await peer.json("stop_stack", { stack })).services[0].state, "exited");
    assert.equal((await peer.json("start_stack", { stack })).services[0].state, "running");
    await peer.json("remove_stack", { stack });
    assert.equal(await containersOf(stack), "");
    assert.equal((await peer.json("list_stacks", { filter: stack })).total, 0);
  });
}
