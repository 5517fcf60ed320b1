// Stacks and catalog apps, with the real Compose on a real Docker engine.
import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync, symlinkSync } from "node:fs";
import { createServer } from "node:net";
import path from "node:path";
import { describe, test } from "node:test";
import {
  client,
  containersOf,
  docker,
  engineClient,
  engineHome,
  enterRig,
  image,
  inspected,
  officialCalls,
  registry,
  relay,
  service,
  writeCatalog,
} from "./support/engine.js";
import { testEveryToolRan } from "./support/engine_results.js";
import { makeHome, root } from "./support/home.js";
import { askAndApprove, awaitingApproval, stateFilesHolding } from "./support/owner.js";
import { until } from "./support/wait.js";

const skip = enterRig("with-docker");
const samples = path.join(root, "../shared/samples/casaos");
const compose = (services, more) => JSON.stringify({ services, ...more });
const variableOf = async (container, name) =>
  (await inspected(container)).Config.Env.find((entry) => entry.startsWith(`${name}=`))?.slice(name.length + 1);

describe("stacks", { skip, concurrency: 3 }, () => {
  test("from the official client, two apps come up as one stack, and a broken one is diagnosed and fixed", async (t) => {
    const home = makeHome(t);
    const fetching = `while wget -qO /tmp/page $$SOURCE/$$PAGE; do cp /tmp/page /out/copy; sleep 0.3; done; echo "error: no $$PAGE"; exit 2`;
    const catalog = writeCatalog(home, {
      site: {
        services: {
          server: service("echo hello > /www/one; exec httpd -f -h /www", {
            network_mode: "bridge",
            container_name: "site",
            ports: [{ target: 80, published: "18090" }],
            volumes: ["/DATA/AppData/$AppID/www:/www"],
            environment: { DB_PASSWORD: "casaos" },
          }),
          db: service("sleep 600", { environment: ["ROOT_PASSWORD=casaos"] }),
        },
        "x-casaos": { main: "server", port_map: "18090", title: { en_US: "Little Site" } },
      },
      mirror: {
        services: {
          mirror: service(`until wget -qO- $$SOURCE/$$PAGE; do sleep 0.2; done; ${fetching}`, {
            environment: { PAGE: "one" },
          }),
        },
      },
    });
    engineHome(t, { containers: { catalog }, tools: { listing: "all" } }, home);
    const squatter = createServer().listen(18090, "127.0.0.1");
    await once(squatter, "listening");
    t.after(() => squatter.close());
    const { call } = await officialCalls(home);

    assert.equal((await call("search_apps", { query: "little" })).apps[0].name, "site");
    assert.equal((await call("show_app", { app: "site" })).title, "Little Site");
    const volumes = ["site", "mirror"].map((app) => ({ volume: "shared", service: app, path: "/out" }));
    const wish = { stack: "duo", apps: ["Little Site", "mirror"], env: { "mirror.SOURCE": "{{url:site}}" }, volumes };
    const plan = await call("plan_stack", wish);
    assert.deepEqual([plan.reaches_host, plan.definition.services.site.ports], [[], ["127.0.0.1:18091->80/tcp"]]);
    assert.equal(plan.definition.services.mirror.environment.SOURCE, "http://site:80");
    assert.equal(await containersOf("duo"), "");

    const { services } = await call("deploy_app", wish);
    assert.deepEqual(
      services.map((one) => `${one.service} ${one.health}`),
      ["mirror healthy", "site healthy", "site-db healthy"],
    );
    const inSite = async (command) => (await call("exec_in_container", { container: "duo-site-1", command })).stdout;
    await until(async () => (await inSite("cat /out/copy")) === "hello\n");
    assert.match(await inSite("ping -c1 db"), /1 packets received/);
    assert.equal(await (await fetch("http://127.0.0.1:18091/one")).text(), "hello\n");
    assert.ok(existsSync(`${home.apps}/duo/AppData/site/www/one`));
    const password = await variableOf("duo-site-1", "DB_PASSWORD");
    assert.match(password, /^[0-9a-f]{32}$/);
    assert.equal(await variableOf("duo-site-db-1", "ROOT_PASSWORD"), password);
    assert.deepEqual(stateFilesHolding(home, password), []);

    await inSite("echo moved > /www/two; rm /www/one");
    await docker("wait", "duo-mirror-1");
    const diagnosis = await call("diagnose_container", { container: "mirror" });
    assert.equal(diagnosis.exit_code, 2);
    assert.ok(diagnosis.error_lines.includes("error: no one"), JSON.stringify(diagnosis));
    assert.deepEqual(
      (await call("update_stack", { stack: "duo", env: { "mirror.PAGE": "two", "mirror.SOURCE": "{{url:site}}" } }))
        .changes,
      ["change mirror: environment"],
    );
    await until(async () => (await inSite("cat /out/copy")) === "moved\n");
    assert.equal(await variableOf("duo-site-1", "DB_PASSWORD"), password);
    assert.match((await call("stack_logs", { stack: "duo" })).logs, /^duo-mirror-1 \| moved$/m);

    assert.deepEqual((await call("remove_stack", { stack: "duo" })).volumes_kept, ["duo_shared"]);
  });

  test("an unhealthy update rolls back, and a rollback restores the very image", async (t) => {
    const peer = await engineClient(t);
    const stack = "rolling";
    const moving = `${registry}/moving:1`;
    await docker("tag", image, moving);
    const healthcheck = { test: "test $$MODE = good || { echo bad mode; false; }", interval: "1s", retries: 1 };
    const app = service("sleep 600", {
      image: moving,
      healthcheck,
      environment: { MODE: "good", DB_PASSWORD: "hunter22" },
      labels: { login: "cli -a hunter22" },
      volumes: ["data:/data", "more:/more"],
    });
    await peer.json("deploy_stack", { stack, compose: compose({ app }, { volumes: { data: {}, more: {} } }) });
    assert.match(await peer.failure("deploy_stack", { stack, compose: compose({ app }) }), /exists already/);
    assert.match(await peer.failure("rollback_stack", { stack }), /no earlier version/);
    const first = (await inspected("rolling-app-1")).Image;

    assert.match(await peer.failure("update_stack", { stack, env: { "app.MODE": "bad" } }), /bad mode.*rolled back/s);
    assert.match(await peer.failure("update_stack", { stack, env: { "app.MODE": "[masked]" } }), /placeholder/);
    assert.equal(await variableOf("rolling-app-1", "MODE"), "good");

    await docker("commit", "rolling-app-1", moving);
    await docker("push", moving);
    await docker("tag", image, moving);
    await peer.json("update_stack", { stack, pull: true });
    assert.notEqual((await inspected("rolling-app-1")).Image, first);
    await peer.json("rollback_stack", { stack });
    assert.equal((await inspected("rolling-app-1")).Image, first);
    const shown = await peer.json("show_stack", { stack, detail: true });
    assert.deepEqual([shown.deployed.length, shown.definition.services.app.environment.MODE], [1, "[masked]"]);
    assert.doesNotMatch(JSON.stringify([shown, await peer.json("plan_stack", { stack })]), /hunter22/);

    assert.match(await peer.failure("remove_stack", { stack, delete_volumes: ["other"] }), /has no volume "other"/);
    const removed = await peer.json("remove_stack", { stack, delete_volumes: ["more"] });
    assert.deepEqual([removed.volumes_deleted, removed.volumes_kept], [["rolling_more"], ["rolling_data"]]);
  });

  test("a deployment that fails says why, and leaves no half-made stack", async (t) => {
    const home = makeHome(t);
    const door = await relay(t, home.path("engine.sock"));
    const peer = await client(engineHome(t, { containers: { host: door.host } }, home));
    const stack = "doomed";
    const good = service("sleep 600");
    const fails = async (text, reason) => {
      assert.match(await peer.failure("deploy_stack", { stack, compose: text }), reason);
      assert.equal(await containersOf(stack), "");
      assert.equal(await docker("network", "ls", "-q", "--filter", `name=${stack}`), "");
      assert.equal((await peer.json("list_stacks", { filter: stack })).total, 0);
    };
    await fails("services:\n  a:\n    image: x\n   ports: [", /not valid YAML, at line 4/);
    await fails(compose({ good: { ...good, imgae: "x" } }), /Compose finds a fault.*imgae/s);
    await fails(compose({ good, bad: { image: `${registry}/absent` } }), /Cannot pull/);
    await fails(
      compose({ good, bad: service("echo no such table; exit 1", { healthcheck: undefined }) }),
      /exited with code 1.*no such table.*removed again/s,
    );

    let deaths = 0;
    door.dies = (sent) => /\/start/.test(sent) && ++deaths === 1;
    await fails(compose({ good }), /did not come up.*removed again/s);

    // This time it stays away until toolhost has ended.
    const wish = { stack, compose: compose({ good }) };
    let dead = false;
    door.dies = (sent) => (dead ||= /\/start/.test(sent));
    const { process_id } = await peer.started("deploy_stack", { ...wish, wait_seconds: 0 });
    await until(async () => /Waiting for the engine/.test((await peer.started("read", { process_id })).logs));
    await peer.server.stop();
    door.dies = () => false;
    const next = await client(home);
    assert.equal((await next.json("list_stacks", { filter: stack })).stacks[0].unfinished, true);
    assert.equal((await next.json("deploy_stack", wish)).services[0].health, "healthy");
    await next.json("remove_stack", { stack });
  });

  test("a stack that was cut off is rolled back or removed, and keeps its data", async (t) => {
    const home = makeHome(t);
    const door = await relay(t, home.path("engine.sock"));
    engineHome(t, { containers: { host: door.host } }, home);
    let peer = await client(home);
    const stack = "cut";
    const listed = async () => (await peer.json("list_stacks", { filter: stack })).stacks[0];
    const cutOff = async (tool, args) => {
      let dead = false;
      door.dies = (sent) => (dead ||= /\/start/.test(sent));
      const { process_id } = await peer.started(tool, { stack, ...args, wait_seconds: 0 });
      await until(async () => /Waiting for the engine/.test((await peer.started("read", { process_id })).logs));
      await peer.server.stop();
      door.dies = () => false;
      peer = await client(home);
      assert.equal((await listed()).unfinished, true);
    };
    const app = service("sleep 600", { environment: { V: "1" }, volumes: ["data:/data"] });
    const wish = { compose: compose({ app }, { volumes: { data: {} } }) };

    await cutOff("deploy_stack", wish);
    assert.match(await peer.failure("rollback_stack", { stack }), /has not finished.*remove_stack/);
    assert.deepEqual((await peer.json("remove_stack", { stack })).volumes_kept, ["cut_data"]);
    assert.deepEqual([await listed(), await containersOf(stack)], [undefined, ""]);

    await peer.json("deploy_stack", { stack, ...wish });
    await docker("exec", "cut-app-1", "sh", "-c", "echo kept > /data/f");
    await peer.json("update_stack", { stack, env: { "app.V": "2" } });
    await cutOff("update_stack", { env: { "app.V": "3" } });
    await peer.json("rollback_stack", { stack });
    assert.equal(await docker("exec", "cut-app-1", "sh", "-c", "echo $V $(cat /data/f)"), "2 kept");
    const { deployed, unfinished } = await peer.json("show_stack", { stack });
    assert.deepEqual([deployed.length, unfinished], [2, undefined]);

    await cutOff("update_stack", { env: { "app.V": "4" } });
    assert.deepEqual((await peer.json("remove_stack", { stack })).volumes_kept, ["cut_data"]);
    assert.deepEqual([await listed(), await containersOf(stack)], [undefined, ""]);
    assert.equal(await docker("network", "ls", "-q", "--filter", "name=cut_"), "");
  });

  test("a service that an update dropped comes back with its unnamed volume", async (t) => {
    const peer = await engineClient(t);
    const stack = "forgetful";
    const db = service("sleep 600", { volumes: ["/data"] });
    const wish = (services) => ({ stack, compose: compose(services) });
    const data = () => docker("exec", "forgetful-db-1", "cat", "/data/f");
    await peer.json("deploy_stack", wish({ db }));
    await docker("exec", "forgetful-db-1", "sh", "-c", "echo kept > /data/f");
    const [{ Name: volume }] = (await inspected("forgetful-db-1")).Mounts;

    assert.match(await peer.failure("update_stack", wish({ other: service("exit 1") })), /was rolled back/);
    assert.equal(await data(), "kept");
    await peer.json("update_stack", { stack, env: { "db.A": "b" } });
    assert.equal(await data(), "kept");
    await peer.json("update_stack", wish({ other: service("sleep 600") }));
    await peer.json("rollback_stack", { stack });
    assert.equal(await data(), "kept");
    assert.deepEqual((await peer.json("remove_stack", { stack })).volumes_kept, [volume]);
    assert.equal((await peer.json("inspect_volume", { volume })).name, volume);
  });

  test("an update that changes a volume's settings keeps its data", async (t) => {
    const peer = await engineClient(t);
    const app = service("sleep 600", { volumes: ["data:/data"] });
    const wish = (tier) => ({
      stack: "tiered",
      compose: compose({ app }, { volumes: { data: { labels: { tier } } } }),
    });
    await peer.json("deploy_stack", wish("one"));
    await docker("exec", "tiered-app-1", "sh", "-c", "echo kept > /data/f");
    await peer.json("update_stack", wish("two"));
    assert.equal(await docker("exec", "tiered-app-1", "cat", "/data/f"), "kept");
    await peer.json("remove_stack", { stack: "tiered" });
  });

  test("a mount that an update may inherit is judged", async (t) => {
    const owner = await engineClient(t);
    const {
      home,
      home: { apps },
    } = owner;
    const wish = (...volumes) => ({ stack: "heir", compose: compose({ app: service("sleep 600", { volumes }) }) });
    await owner.json("deploy_stack", wish("./old:/data"));
    await owner.json("update_stack", wish("/data"));
    assert.equal((await inspected("heir-app-1")).Mounts[0].Source, `${apps}/heir/old`);

    // With the apps' data folder elsewhere, that mount reaches the host.
    const moved = { containers: { apps_dir: home.path("moved") }, stdio: { role: "operator" } };
    const operator = await client(engineHome(t, moved, home));
    assert.match(
      (await operator.json("plan_stack", wish("/data"))).reaches_host[0],
      /hand this on, mounts .*heir\/old/,
    );
    assert.match(await operator.failure("update_stack", wish("/data")), /needs the admin/);
    assert.deepEqual((await operator.json("plan_stack", wish("./new:/data"))).reaches_host, []);
    await home.output(["call", "remove_stack", "stack=heir"]);
  });

  test("a deployment becomes a job, and killing that undoes it", async (t) => {
    const peer = await engineClient(t);
    const slow = service("sleep 600", { healthcheck: { test: "false", interval: "1h" } });
    const wish = { stack: "slow", compose: compose({ slow }), wait_seconds: 0 };
    const { process_id } = await peer.started("deploy_stack", wish);
    await until(async () => /Waiting for slow/.test((await peer.started("read", { process_id })).logs));
    assert.match(await peer.failure("stop_stack", { stack: "slow" }), /Another call or job is changing/);
    await peer.text("kill", { process_id });
    await until(async () => (await peer.json("list_stacks", { filter: "slow" })).total === 0);
  });

  test("a project folder brings its .env, includes and builds, and a stranger's stack is listed", async (t) => {
    const peer = await engineClient(t);
    const { home } = peer;
    home.write("files/p/.env", "WHO=world\n");
    home.write("files/p/app.env", "FROM_FILE=yes\n");
    home.write("files/p/img/Dockerfile", `FROM ${image}\nENV BUILT=yes\n`);
    home.write("files/p/base.yml", compose({ base: service("sleep 600", { image: undefined, env_file: "app.env" }) }));
    const yaml =
      "services:\n  app:\n    extends: {file: base.yml, service: base}\n    build: ./img\n    environment: {HI: $WHO, LEAK: '${HOME:-none}', PATH: }\n";
    home.write("files/p/compose.yaml", `\uFEFF${yaml.replaceAll("\n", "\r\n")}`);
    home.write("files/p/compose.override.yaml", "services: {app: {environment: {OVER: here}}}");
    await peer.json("deploy_stack", { stack: "project", file: home.path("files/p") });
    const { Env } = (await inspected("project-app-1")).Config;
    for (const entry of ["HI=world", "LEAK=none", "FROM_FILE=yes", "BUILT=yes", "OVER=here"])
      assert.ok(Env.includes(entry), `${entry} in ${Env}`);

    const file = home.write("files/theirs.yml", compose({ app: service("sleep 600") }));
    await docker("compose", "-p", "theirs", "-f", file, "up", "-d");
    assert.equal((await peer.json("list_stacks", { filter: "theirs" })).stacks[0].made_by, "something else");
    assert.equal((await peer.json("show_stack", { stack: "theirs" })).file, file);
    assert.match(await peer.failure("update_stack", { stack: "theirs", pull: true }), /did not deploy this stack/);
    assert.equal((await peer.json("plan_stack", { stack: "theirs", file })).needs, "an admin");
    for (const stack of ["project", "theirs"]) await peer.json("remove_stack", { stack });
    assert.equal(await containersOf("theirs"), "");
  });

  test("a faulty file of variables is named, and not quoted", async (t) => {
    const peer = await engineClient(t);
    const { home } = peer;
    const file = home.write("files/compose.yaml", compose({ app: { image, env_file: "app.env" } }));
    for (const name of [".env", "app.env"]) {
      for (const [text, fault] of [
        ['A="hunter22\n', "has a quote that is not closed"],
        ["A=b\nB;C=hunter22\n", "has a fault in line 2"],
        [Buffer.from("\uFEFFA=b\r\n", "utf16le"), "has a fault in line 1"],
        ["A=b\rB=hunter22\r", "ends its lines with CR alone"],
      ]) {
        for (const sound of [".env", "app.env"]) home.write(`files/${sound}`, "A=b\n");
        const faulty = home.write(`files/${name}`, text);
        const said = await peer.failure("plan_stack", { stack: "typo", file });
        assert.ok(said.startsWith(`${faulty} ${fault}`) && !said.includes("hunter22"), said);
      }
    }
  });

  test("an update brings a config's new text, with its secret", async (t) => {
    const peer = await engineClient(t);
    const wish = (content) => ({
      stack: "tuned",
      compose: compose({ app: service("sleep 600", { configs: ["note"] }) }, { configs: { note: { content } } }),
    });
    await peer.home.output(["secret", "set", "stack/tuned/word"], { input: "pa$$ word" });
    await peer.json("deploy_stack", wish("one"));
    assert.deepEqual((await peer.json("update_stack", wish("two {{secret:word}}"))).changes, ["change the configs"]);
    assert.equal(await docker("exec", "tuned-app-1", "cat", "/note"), "two pa$$ word");
    await peer.json("remove_stack", { stack: "tuned" });
  });

  test("any text reaches a container as it was given", async (t) => {
    const peer = await engineClient(t);
    const pieces = [
      "$",
      "$$",
      "${HOME}",
      "\\",
      "\\n",
      '"',
      "'",
      "\n",
      "\r",
      " ",
      "#",
      "é",
      "`id`",
      "{",
      ": ",
      "\t",
      "a",
      "\u2028",
      "\x7f",
      "\x85",
    ];
    let seed = 7;
    const pick = () => pieces[(seed = (seed * 48271) % 2147483647) % pieces.length];
    const values = Array.from({ length: 60 }, () => Array.from({ length: 6 }, pick).join(""));
    const each = (entry) => Object.fromEntries(values.map(entry));
    await peer.json("deploy_stack", {
      stack: "text",
      compose: compose({ app: service("sleep 600", { environment: each((_, at) => [`V${at}`, `\${V${at}}`]) }) }),
      variables: each((value, at) => [`V${at}`, value]),
      env: each((value, at) => [`app.E${at}`, value]),
    });
    const { Env } = (await inspected("text-app-1")).Config;
    for (const [at, value] of values.entries()) {
      for (const name of [`V${at}`, `E${at}`])
        assert.equal(
          Env.find((entry) => entry.startsWith(`${name}=`)),
          `${name}=${value}`,
        );
    }
    await peer.json("remove_stack", { stack: "text" });
  });

  test("the resolved model is judged, however it is written", async (t) => {
    const peer = await engineClient(t, { stdio: { role: "operator" }, policy: {} });
    const { home } = peer;
    const outside = home.path("files");
    await docker("volume", "create", "-o", "type=none", "-o", "o=bind", "-o", `device=${outside}`, "judged_old");
    const base = home.write("files/base.yml", compose({ base: { image, ipc: "host" } }));
    const included = home.write("files/included.yml", compose({ extra: { image, userns_mode: "host" } }));
    const text = `
x-wild: &wild {privileged: true}
include: [${included}]
services:
  merged: {image: x, <<: *wild}
  extended: {extends: {file: ${base}, service: base}}
  varied: {image: x, network_mode: $MODE}
  unknown: {image: x, oom_score_adj: -500}
  gpu: {image: x, deploy: {resources: {reservations: {devices: [{capabilities: [gpu]}]}}}}
  climbing: {image: x, volumes: ["../../files:/x"]}
  nested: {image: x, volumes: ["./a:/a", "./a/b:/b"]}
  disguised: {image: x, volumes: ["new:/a", "old:/b", "path:/c"], networks: [lan], configs: [host]}
  tame: {image: x, volumes: ["./tame:/x"], ports: ["18095:80", "0.0.0.0:18096:80"], privileged: false, cap_drop: [ALL]}
volumes: {new: {driver_opts: {type: none, o: bind, device: /srv}}, old: , path: {name: /srv}}
networks: {lan: {name: host, external: true}}
configs: {host: {file: ${base}}}`;
    const wish = { stack: "judged", compose: text, variables: { MODE: "host" } };
    const plan = await peer.json("plan_stack", wish);
    const reach = plan.reaches_host.join("\n");
    const expected = [
      "merged.privileged",
      "extended.ipc",
      "extra.userns_mode",
      "varied.network_mode",
      "unknown.oom_score_adj",
      "gpu.deploy.resources.reservations.devices",
      `climbing mounts ${outside}`,
      "nested mounts",
      "new.driver_opts",
      "judged_old is no plain volume",
      "path.name",
      "lan.name",
      "configs.host mounts",
    ];
    for (const part of expected) assert.ok(reach.includes(part), `${part} in\n${reach}`);
    assert.doesNotMatch(reach, /tame/);
    assert.deepEqual(plan.definition.services.tame.ports, ["127.0.0.1:18095->80/tcp", "0.0.0.0:18096->80/tcp"]);
    assert.match(await peer.failure("deploy_stack", wish), /destructive call that needs the admin/);
  });

  test("Compose reads nothing outside the roots", async (t) => {
    const peer = await engineClient(t);
    const { home } = peer;
    const hidden = home.write("hidden/compose.yml", "services: {}");
    symlinkSync(hidden, home.path("files/link"));
    const nested = home.write("files/nested.yml", compose({ a: { image, env_file: "../hidden/compose.yml" } }));
    const beside = home.write("files/beside/compose.yml", compose({ a: { image } }));
    symlinkSync(hidden, home.path("files/beside/.env"));
    const withService = (more) => ({ compose: compose({ a: { image, ...more } }) });
    const wishes = [
      withService({ env_file: hidden }),
      withService({ env_file: [{ path: home.path("files/link") }] }),
      withService({ label_file: hidden }),
      withService({ extends: { file: hidden, service: "a" } }),
      withService({ extends: { file: nested, service: "a" } }),
      withService({ build: home.path("hidden") }),
      withService({ build: { context: home.path("files"), dockerfile: hidden } }),
      ...[hidden, nested, beside].map((file) => ({ compose: compose({}, { include: [file] }) })),
      { compose: compose({ a: { image } }, { secrets: { s: { file: hidden } } }) },
      { file: hidden },
      { file: beside },
    ];
    for (const wish of wishes)
      assert.match(
        await peer.failure("plan_stack", { stack: "nosy", ...wish }),
        /outside the roots/,
        JSON.stringify(wish),
      );
    assert.match(
      await peer.failure("plan_stack", { stack: "nosy", ...withService({ env_file: "a.env" }) }),
      /which containers can change/,
    );
    for (const env_file of ["${F}", "~/x"]) {
      assert.match(
        await peer.failure("plan_stack", { stack: "nosy", ...withService({ env_file }) }),
        /cannot be checked/,
      );
    }
  });

  test("the person approves the plan, and a changed file needs a new approval", async (t) => {
    const peer = await engineClient(t, { policy: {} });
    const { home } = peer;
    const write = (cap) =>
      home.write(
        "files/c.yml",
        compose({ app: service("sleep 600", { cap_add: [cap], environment: { API_TOKEN: "hunter2" } }) }),
      );
    const call = ["deploy_stack", { stack: "asked", file: write("NET_ADMIN") }];
    awaitingApproval(await peer.call(...call));
    const card = await home.output(["approvals"]);
    assert.match(card, /deploy the stack asked.*reaches the host.*NET_ADMIN.*API_TOKEN/s);
    assert.doesNotMatch(card, /hunter2/);
    await askAndApprove(home, peer, call);
    write("SYS_TIME");
    awaitingApproval(await peer.call(...call));
    write("NET_ADMIN");
    await peer.json(...call);
    await home.output(["call", "remove_stack", "stack=asked"]);
  });

  test("the built-in apps plan as one stack that stays off the host", async (t) => {
    const peer = await engineClient(t);
    const apps = (await peer.json("search_apps")).apps.map(({ name }) => name);
    const plan = await peer.json("plan_stack", { stack: "ours", apps });
    assert.deepEqual([Object.keys(plan.definition.services), plan.reaches_host, plan.notes], [apps, [], undefined]);
    assert.equal(plan.addresses_in_stack.postgres, "postgresql://postgres:5432");
  });

  test(
    "apps of the real CasaOS store are planned",
    { skip: !existsSync(samples) && "it needs ../shared/samples" },
    async (t) => {
      const peer = await engineClient(t, { containers: { catalog: samples } });
      const plan = (...apps) => peer.json("plan_stack", { stack: "casa", apps });
      const {
        definition: { services },
        reaches_host,
      } = await plan("sonarr", "radarr");
      assert.deepEqual(reaches_host, []);
      for (const app of ["sonarr", "radarr"])
        assert.ok(services[app].volumes.includes(`${peer.home.apps}/Downloads:/downloads`));
      assert.ok(services.sonarr.volumes.includes(`${peer.home.apps}/Media/TV Shows:/tv`));
      assert.equal(services.sonarr.environment.PUID, "1000");

      const rest = await plan("immich", "jellyfin", "duckdns", "unifi-network-application");
      assert.match(rest.reaches_host.join("\n"), /duckdns.network_mode: "host"/);
      assert.match(rest.reaches_host.join("\n"), /jellyfin.devices.*immich mounts \/etc\/localtime/s);
      assert.equal(
        rest.definition.services.immich.environment.DB_PASSWORD,
        rest.definition.services["immich-database"].environment.POSTGRES_PASSWORD,
      );
      assert.match(rest.definition.services.immich.environment.DB_PASSWORD, /^\{\{secret:/);
      assert.deepEqual(rest.definition.services["immich-database"].networks["immich-inner"].aliases, [
        "database",
        "immich-postgres",
      ]);
      assert.match(rest.notes.join("\n"), /keeps the catalog's public value of MONGO_PASS/);
    },
  );
});

testEveryToolRan("stacks", { skip });
