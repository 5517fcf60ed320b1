// A real Swarm of two nodes. The tests build on one another.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import {
  client,
  docker,
  engineClient,
  engineHome,
  enterRig,
  image,
  machineFor,
  officialCalls,
  registry,
  service,
} from "./support/engine.js";
import { testEveryToolRan } from "./support/engine_results.js";
import { makeHome } from "./support/home.js";
import { textOf } from "./support/peer.js";
import { noSshd, startSshd } from "./support/sshd.js";
import { until } from "./support/wait.js";

const skip = enterRig("with-swarm") || noSshd;
const { SWARM_WORKER_HOST, SWARM_MANAGER_ADDR, SWARM_WORKER_ADDR } = process.env;

const quick = { monitor: "1s", parallelism: 0 };
const web = service('echo "version $$VERSION $$(cat /note)"; test $$VERSION != bad && exec sleep 600', {
  healthcheck: undefined,
  environment: { VERSION: "one" },
  configs: ["note"],
  volumes: ["data:/data"],
  deploy: {
    replicas: 2,
    endpoint_mode: "dnsrr",
    update_config: quick,
    rollback_config: quick,
    restart_policy: { delay: "100ms" },
    resources: { limits: { cpus: "0.5", memory: "64M" } },
  },
});
const compose = (more) =>
  JSON.stringify({
    services: { web: { ...web, ...more } },
    configs: { note: { content: "costs $$5" } },
    volumes: { data: {} },
  });
const environment = () => docker("service", "inspect", "-f", "{{.Spec.TaskTemplate.ContainerSpec.Env}}", "shop_web");
const running = ({ tasks }) => tasks.filter(({ state }) => state === "running");

// A node drops an overlay network with its last task, and Docker rejects a task that starts there meanwhile.
async function holdOnEachNode(t, network) {
  const options = ["--name=holder", "--mode=global", "--endpoint-mode=dnsrr", "--stop-signal=SIGKILL"];
  await docker("service", "create", "-d", ...options, `--network=${network}`, image, "sleep", "600");
  t.after(() => docker("service", "rm", "holder"));
  await until(async () => (await docker("service", "ps", "holder")).match(/Running +Running/g)?.length === 2);
}

describe("a Swarm", { skip }, () => {
  test("is started, and a machine joins it through SSH", async (t) => {
    await docker("--host", SWARM_WORKER_HOST, "swarm", "leave");
    await docker("swarm", "leave", "--force");
    const sshd = await startSshd();
    const home = makeHome(t);
    home.defer(() => sshd.stop());
    const ssh = await machineFor(t, sshd, home, SWARM_WORKER_HOST);
    const peer = await client(engineHome(t, { plugins: { ssh } }, home));
    assert.match(await peer.failure("list_swarm_nodes"), /not a swarm manager/);
    assert.equal((await peer.json("init_swarm", { advertise_address: SWARM_MANAGER_ADDR })).leader, true);
    await peer.json("join_swarm", { machine: "box", advertise_address: SWARM_WORKER_ADDR });
    const { nodes } = await peer.json("list_swarm_nodes");
    assert.deepEqual(
      nodes.map(({ name, role, state }) => `${name} ${role} ${state}`),
      ["manager manager ready", "worker worker ready"],
    );
    assert.doesNotMatch(JSON.stringify(peer.received), /SWMTKN/);
  });

  test("from the official client, a replicated service is deployed, scaled, updated and rolled back", async (t) => {
    const { attempt, call } = await officialCalls(engineHome(t, { tools: { listing: "all" } }));
    const shop = { service: "shop_web" };
    assert.match(
      textOf(await attempt("deploy_swarm_stack", { stack: "shop", compose: compose({ ports: ["80:80"] }) })),
      /never on loopback alone/,
    );
    const ports = [{ target: 80, published: "18100", mode: "host" }];
    const door = {
      stack: "door",
      compose: compose({ ports, deploy: { ...web.deploy, replicas: 1 } }),
      bind_address: "0.0.0.0",
    };
    const [opened, deployed] = await Promise.all([
      call("deploy_swarm_stack", door),
      call("deploy_swarm_stack", { stack: "shop", compose: compose() }),
    ]);
    assert.deepEqual(
      [opened.swarm_services[0].ports, deployed.swarm_services[0].running],
      [["0.0.0.0:18100->80/tcp"], 2],
    );

    await holdOnEachNode(t, "shop_default");
    const scaled = running(await call("scale_swarm_service", { ...shop, replicas: 3 }));
    assert.deepEqual([scaled.length, new Set(scaled.map(({ node }) => node)).size], [3, 2]);
    assert.equal(running(await call("update_swarm_service", { ...shop, env: { VERSION: "two" }, image })).length, 3);
    assert.match(
      textOf(await attempt("update_swarm_service", { ...shop, env: { VERSION: "[masked]" } })),
      /placeholder/,
    );
    await until(
      async () => (await call("swarm_service_logs", { ...shop, pattern: "^version two costs \\$5$" })).lines === 3,
    );
    assert.equal((await call("rollback_swarm_service", shop)).last_update, "rollback_completed");
    assert.equal(await environment(), "[VERSION=one]");

    assert.match(
      textOf(await attempt("update_swarm_service", { ...shop, image: `${registry}/absent` })),
      /nothing was changed/,
    );
    assert.match(
      textOf(await attempt("update_swarm_service", { ...shop, env: { VERSION: "bad" } })),
      /rolled it back.*non-zero exit/,
    );
    assert.equal(await environment(), "[VERSION=one]");
    assert.deepEqual((await call("inspect_swarm_service", shop)).env, ["VERSION=[masked]"]);
    const { detail } = await call("inspect_swarm_service", { ...shop, detail: true });
    assert.deepEqual(detail.Spec.TaskTemplate.ContainerSpec.Env, ["VERSION=[masked]"]);
    assert.equal((await call("list_stacks", { filter: "shop" })).stacks[0].swarm, true);
  });

  test("an operator cannot change a service that reaches the host", async (t) => {
    const peer = await engineClient(t, { stdio: { role: "operator" } });
    await docker(
      "service",
      "create",
      "-d",
      "--name=wild",
      "--replicas=0",
      "--mount",
      `type=bind,src=${peer.home.apps},dst=/x`,
      image,
    );
    assert.match(await peer.failure("update_swarm_service", { service: "wild", image }), /needs the admin/);
    await docker("service", "update", "-d", "--mount-rm=/x", "wild");
    assert.match(await peer.failure("rollback_swarm_service", { service: "wild" }), /needs the admin/);
    await peer.json("update_swarm_service", { service: "wild", env: { A: "b" } });
    assert.match(
      await peer.failure("deploy_swarm_stack", { stack: "wild", compose: compose({ cap_add: ["SYS_ADMIN"] }) }),
      /needs the admin/,
    );
  });

  test("a node is drained, and stacks are removed", async (t) => {
    const peer = await engineClient(t);
    assert.equal((await peer.json("drain_swarm_node", { node: "worker" })).tasks_running, 0);
    await until(async () => (await peer.json("list_swarm_services", { filter: "shop" })).services[0].running === 3);
    assert.equal((await peer.json("drain_swarm_node", { node: "worker", drained: false })).availability, "active");
    await Promise.all(["shop", "door"].map((stack) => peer.json("remove_stack", { stack })));
    assert.equal((await peer.json("list_stacks")).total, 0);
  });
});

testEveryToolRan("swarm", { skip });
