// Text stays text under every login shell. PowerShell on Linux stands in for Windows.
import assert from "node:assert/strict";
import { existsSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import path from "node:path";
import { after, describe, test } from "node:test";
import { fixture } from "./support/home.js";
import { awkwardTexts, reach, uniqueSleep } from "./support/machines.js";
import { noSshd, startSshd } from "./support/sshd.js";

const sshd = await startSshd();
after(() => sshd?.stop());

const pwsh = process.env.TOOLHOST_TEST_POWERSHELL;
const texts = awkwardTexts(150);
const env = Object.fromEntries(texts.map((text, i) => [`V${i}`, text]));
const config = { plugins: { remote: fixture("remote") } };
const python = (expression) => ["/usr/bin/python3", "-c", `import json, os, sys; print(json.dumps(${expression}))`];

/** An account with this login shell and the usual keys. */
async function account(name, shell) {
  const [user, home] = [`${sshd.user}-${name}`, `${sshd.home}-${name}`];
  await sshd.inside(`useradd -m -d ${home} -s ${shell} -p '*' ${user}; cp -r ${sshd.home}/.ssh ${home}
    chown -R ${user} ${home}`);
  return { user, home };
}

async function assertTextsSurvive(peer, home) {
  const argv = [...python(`[sys.argv[1:], [os.environ[f"V{i}"] for i in range(${texts.length})]]`), "", ...texts];
  const reply = await peer.json("exec", { argv, env, machine: "box", raw: true, output_limit: 100000 });
  assert.deepEqual([reply.stderr, JSON.parse(reply.stdout)], ["", [["", ...texts], texts]]);

  const directory = `${home}/it's "$(a)" ‘b’ [c] *;&%d%!\n`;
  await peer.json("exec", { argv: ["/bin/mkdir", directory], machine: "box" });
  const inside = await peer.json("exec", {
    argv: python("[os.getcwd(), sys.stdin.read()]"),
    directory,
    input: "é\n",
    machine: "box",
  });
  assert.deepEqual(JSON.parse(inside.stdout), [directory, "é\n"]);
}

describe("login shells", { skip: noSshd, concurrency: 3 }, () => {
  for (const shell of ["bash", "dash", "zsh", "fish", "tcsh"]) {
    const skip = !existsSync(`/usr/bin/${shell}`) && `it needs ${shell}`;
    test(
      `${shell} passes on arguments, variables and folders, and its start-up noise is dropped`,
      { skip },
      async (t) => {
        const { user, home } = await account(shell, `/usr/bin/${shell}`);
        await sshd.inside(`cd ${home}; mkdir -p .config/fish; chown -R ${user} .config
        for file in .bashrc .zshenv .tcshrc .config/fish/config.fish; do echo 'printf noise' > $file; done`);
        const { peer } = await reach(t, sshd, { box: sshd.machine({ user }) }, { config });
        await assertTextsSurvive(peer, home);
        assert.equal((await peer.run("a=(1 2)\nif true; then echo \"${a[1]}\" 'x!y'; fi")).stdout, "2 x!y\n");
      },
    );
  }

  test("the options and functions of a .bashrc do not reach a command", async (t) => {
    const { user, home } = await account("altered", "/bin/bash");
    for (const [i, line] of ["set -u", "shopt -s dotglob", "uname() { echo mine; }"].entries()) {
      writeFileSync(`${home}/.bashrc`, `export A=${i}; ${line}\n`);
      const { peer } = await reach(t, sshd, { box: sshd.machine({ user }) });
      for (let round = 0; round < 2; round++) {
        assert.equal((await peer.run("echo $A$NONE *rc; uname")).stdout, `${i} *rc\nLinux\n`);
      }
    }
  });

  test("a plugin converses with a remote program in both directions at once", async (t) => {
    const { peer } = await reach(t, sshd, { box: sshd.machine() }, { config });
    const lines = ["one\n", "two\n", "three\n"];
    assert.equal(await peer.text("converse", { machine: "box", argv: ["cat"], lines }), lines.join(""));
  });

  test("Windows needs no sh", { skip: !pwsh && "it needs TOOLHOST_TEST_POWERSHELL" }, async (t) => {
    const programs = `${sshd.home}-programs`;
    await sshd.inside(`mkdir -p ${programs}/real; mount --bind ${path.dirname(realpathSync(pwsh))} ${programs}/real`);
    writeFileSync(
      `${programs}/powershell`,
      `#!/bin/sh\n[ "$1" != -c ] || printf '%s\\n' "$2" >> ~/commands\nexec ${programs}/real/pwsh "$@"\n`,
      { mode: 0o755 },
    );
    writeFileSync(
      `${programs}/taskkill`,
      '#!/bin/sh\n[ "$1 $2 $3" = "/T /F /PID" ] && kill -KILL -$(($(ps -o pgid= $4)))\n',
      { mode: 0o755 },
    );
    const { user, home } = await account("windows", `${programs}/powershell`);
    const { port } = await sshd.another(
      `SetEnv=PATH=${programs}:/usr/bin DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 POWERSHELL_TELEMETRY_OPTOUT=1 POWERSHELL_UPDATECHECK=Off`,
    );
    const { peer } = await reach(t, sshd, { box: sshd.machine({ user, port, os: "windows" }) }, { config });
    await assertTextsSurvive(peer, home);

    const reply = await peer.run(
      'Write-Output "é $(6 * 7)"; whoami; [Console]::Error.WriteLine("bad"); sh -c "exit 3"',
    );
    assert.deepEqual([reply.stdout, reply.stderr, reply.exit_code], [`é 42\n${user}\n`, "bad\n", 3]);
    assert.equal((await peer.run("Get-Item /no/such")).exit_code, 1);
    const sleep = uniqueSleep(sshd);
    const id = peer.send("tools/call", {
      name: "run_command",
      arguments: { command: `env ${sleep.command}`, machine: "box" },
    });
    await sleep.reaches(1);
    await peer.cancel(id);
    await sleep.reaches(0);

    // The login shell has read one command only, with nothing in it that cmd would act on.
    const commands = new Set(readFileSync(`${home}/commands`, "utf8").trim().split("\n"));
    assert.equal(commands.size, 1);
    assert.match([...commands][0], /^powershell [\w -]+"[^"%!]+"[\w ;$]*$/);
  });
});
