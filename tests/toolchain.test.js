// ./dev and the SDK's CMake package refuse a toolchain that is too old. Scripts that print a version stand in for it.
import assert from "node:assert/strict";
import { chmodSync } from "node:fs";
import path from "node:path";
import test from "node:test";
import { build, makeHome, root } from "./support/home.js";

/** Runs `./dev build` with these fake programs first on the PATH. */
function runDevBuild(home, versions, env = {}) {
  for (const [name, version] of Object.entries(versions)) {
    chmodSync(home.write(`bin/${name}`, `#!/bin/sh\necho '${version}'\n`), 0o755);
  }
  const PATH = `${home.path("bin")}:${process.env.PATH}`;
  return home.run(["build"], { command: path.join(root, "dev"), env: { PATH, ...env } });
}

test("./dev names each tool that is too old, and only those", async (t) => {
  const versions = { cc: "16.1.0", "c++": "9.5.0", cmake: "cmake version 4.3.9", node: "v100.0.0" };
  const { code, stdout, stderr } = await runDevBuild(makeHome(t), versions);
  assert.deepEqual({ code, stdout }, { code: 1, stdout: "" });
  const errors = stderr.trim().split("\n").slice(1);
  assert.equal(errors.length, 2, stderr);
  assert.match(errors[0], /^GCC 16 or newer is required, but .*\/bin\/c\+\+ is version 9\.5\.0\.$/);
  assert.match(errors[1], /^CMake 4\.4 or newer is required, but .*\/bin\/cmake is version 4\.3\.9\.$/);
});

test("./dev names a compiler that is missing, and an old Node.js", async (t) => {
  const { code, stderr } = await runDevBuild(makeHome(t), { node: "v24.9.0" }, { CXX: "absent-c++" });
  assert.equal(code, 1);
  assert.match(stderr, /^GCC 16 or newer is required, but absent-c\+\+ is not on the PATH\.$/m);
  assert.match(stderr, /^Node\.js 26 or newer is required, but .* is version 24\.9\.0\.$/m);
});

test("the SDK's CMake package names a compiler that is too old", async (t) => {
  const home = makeHome(t);
  const project = `cmake_minimum_required(VERSION 3.21)
    project(old LANGUAGES C)
    set(CMAKE_C_COMPILER_VERSION 12.2.0)
    find_package(toolhost REQUIRED PATHS "${build}/sdk-prefix")`;
  home.write("CMakeLists.txt", project);
  const { code, stderr } = await home.run(["-B", "build"], { command: "cmake", env: { PATH: process.env.PATH } });
  assert.equal(code, 1);
  assert.match(stderr.replace(/\s+/g, " "), /toolhost requires GCC 16 .* is version 12\.2\.0/);
});
