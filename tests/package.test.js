// The Debian package and an installation from source. `./dev proof` installs the package for real.
import assert from "node:assert/strict";
import {
  cpSync,
  existsSync,
  globSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
} from "node:fs";
import path from "node:path";
import test from "node:test";
import { build, makeHome, root, toolhost } from "./support/home.js";
import { filesBelow } from "./support/owner.js";

const script = (name) => ({ command: path.join(root, "packaging", name) });
const noDebhelper = !existsSync("/usr/bin/dh") && "it needs Debian's debhelper";
const shipped = readdirSync(path.join(build, "plugins")).filter((file) => file.endsWith(".so"));

test("the package holds a working toolhost, and says what it needs", { skip: noDebhelper }, async (t) => {
  const home = makeHome(t);
  const env = { DPKG_DEB_COMPRESSOR_TYPE: "none" }; // xz would take most of the time.
  const deb = (await home.output([build, home.folder], { ...script("deb.sh"), env })).trim();
  await home.output(["--raw-extract", deb, "unpacked"], { command: "dpkg-deb" });
  const read = (file) => readFileSync(home.path(`unpacked/${file}`), "utf8");
  const program = home.path("unpacked/usr/bin/toolhost");

  const report = await home.output([program], script("check.sh"));
  for (const file of shipped) assert.ok(report.includes(`loads the plugin ${path.basename(file, ".so")}\n`), file);
  const [version] = (await home.output(["--version"])).match(/\d+\.\d+\.\d+/);
  assert.ok(read("DEBIAN/control").includes(`\nVersion: ${version}+`));

  // One library each of the program, a plugin and two helper programs.
  const depends = read("DEBIAN/control").match(/^Depends: .*/m)[0];
  for (const library of ["libsqlite3", "libyaml-cpp", "libarchive", "libssh2"]) assert.ok(depends.includes(library));

  const listing = await home.output(["--contents", deb], { command: "dpkg-deb" });
  for (const line of listing.trim().split("\n")) assert.match(line, /^[-d]rw.r-.r-. root\/root /);
  const expected = [
    "include/toolhost/plugin.hpp",
    "lib/libtoolhost_sdk.a",
    "lib/cmake/toolhost/toolhostConfig.cmake",
    "lib/systemd/system/toolhost.service",
    "lib/systemd/user/toolhost.service",
    "share/man/man1/toolhost.1.gz",
    "share/bash-completion/completions/toolhost",
    "share/zsh/vendor-completions/_toolhost",
    "share/fish/vendor_completions.d/toolhost.fish",
    "share/doc/toolhost/docs/install.md",
  ];
  for (const file of expected) assert.ok(listing.includes(`/${file}\n`), file);

  const page = path.join(root, "plugins/console/page");
  const { esbuild, ...bundled } = JSON.parse(readFileSync(`${page}/package.json`)).dependencies;
  assert.ok(esbuild);
  for (const name of Object.keys(bundled)) {
    const licence = readFileSync(`${page}/node_modules/${name}/LICENSE`, "utf8");
    assert.ok(read("usr/share/doc/toolhost/copyright").includes(licence), name);
  }
});

test("an installation replaces the one before, and goes without touching other files", async (t) => {
  const home = makeHome(t);
  const prefix = home.path("my programs");
  const other = home.write(`${prefix}/bin/other`, "mine");
  mkdirSync(`${prefix}/lib`, { mode: 0o700 });
  symlinkSync(path.dirname(home.write("elsewhere/other", "mine")), `${prefix}/share`);
  const install = (from = build) => home.run(["install", prefix, from], script("prefix.sh"));
  assert.equal((await install()).code, 0);

  // As if the version before had shipped one more plugin.
  const [manifest, dropped] = [`${prefix}/share/toolhost/installed-files`, "lib/toolhost/plugins/dropped.so"];
  home.write(`${prefix}/${dropped}`, "old");
  home.write(manifest, `${readFileSync(manifest, "utf8")}${dropped}\n`);
  assert.notEqual((await install(home.path("no build"))).code, 0);
  assert.ok(existsSync(`${prefix}/${dropped}`), "a failed installation changes nothing");
  assert.equal((await install()).code, 0);
  assert.ok(!existsSync(`${prefix}/${dropped}`));
  assert.equal(statSync(`${prefix}/lib`).mode & 0o777, 0o700);
  const withToolchain = { ...script("check.sh"), env: { PATH: process.env.PATH } };
  assert.match(await home.output([`${prefix}/bin/toolhost`, "c"], withToolchain), /ok +builds and loads/);

  await t.test("it starts on Debian's own libstdc++, helpers included", { skip: noDebhelper }, async () => {
    const copy = home.path("without runtime");
    const runOnStockDebian = (...command) =>
      home.run(command, { command: path.join(root, "tests/rigs/with-debian-libstdc++") });
    const { code, stderr } = await runOnStockDebian(script("check.sh").command, `${prefix}/bin/toolhost`);
    assert.equal(code, 0, stderr);

    const listUnresolved = async (directory) => {
      const programs = globSync(["bin/toolhost", "lib/toolhost/plugins/toolhost-*"], { cwd: directory });
      const { stdout, stderr } = await runOnStockDebian("ldd", ...programs.map((file) => `${directory}/${file}`));
      assert.match(stdout, /toolhost-packs-helper:\n/);
      return `${stdout}${stderr}`.match(/^.*not found.*$/gm) ?? [];
    };
    assert.deepEqual(await listUnresolved(prefix), []);

    // The control: Debian 12's and 13's library lacks symbol versions that GCC 16 uses.
    for (const directory of ["bin", "lib"])
      cpSync(`${prefix}/${directory}`, `${copy}/${directory}`, { recursive: true });
    rmSync(`${copy}/lib/toolhost/plugins/libstdc++.so.6`);
    const debianVersion = await home.output(["--show", "--showformat=${Version}", "libstdc++6"], {
      command: "dpkg-query",
    });
    assert.equal((await listUnresolved(copy)).length > 0, parseInt(debianVersion) < 16);
  });

  await t.test("no program searches the working directory for libraries", async () => {
    for (const program of [`${prefix}/bin/toolhost`, toolhost, `${build}/plugins/toolhost-ssh-helper`]) {
      const dynamicSection = await home.output(["--dynamic", program], { command: "readelf" });
      const [, runPath] = dynamicSection.match(/Library r\w*path: \[(.*)\]/);
      for (const entry of runPath.split(":")) assert.match(entry, /^\$ORIGIN/);
    }
  });

  await t.test("the check fails when a part is broken or missing", async () => {
    const breakages = {
      "loads the plugin ssh": (plugins) => home.write(`${plugins}/ssh.so`, "cut"),
      "(loads the plugin|runs a command)": (plugins) => rmSync(`${plugins}/toolhost-supervisor`),
    };
    for (const [index, [what, harm]] of Object.entries(breakages).entries()) {
      const copy = home.path(`copy${index}`);
      for (const folder of ["bin", "lib"]) cpSync(`${prefix}/${folder}`, `${copy}/${folder}`, { recursive: true });
      harm(`${copy}/lib/toolhost/plugins`);
      const { code, stderr } = await home.run([`${copy}/bin/toolhost`], script("check.sh"));
      assert.equal(code, 1);
      assert.match(stderr, new RegExp(`^FAILED +${what}`));
    }
  });

  await home.output(["remove", prefix], script("prefix.sh"));
  assert.deepEqual(filesBelow(prefix), [other, `${prefix}/share/other`]);
  assert.match((await home.run(["remove", prefix], script("prefix.sh"))).stderr, /has put nothing in/);
});
