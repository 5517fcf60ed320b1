// Runs clang-tidy on all cores, and caches by content which translation units had no finding.
// Usage, from the root: node scripts/tidy.js BUILD CACHE CLANG_OPTION FILE...
import { exec, execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import path from "node:path";
import { promisify } from "node:util";

/** @typedef {{directory: string, command: string, file: string}} TranslationUnit */

const [build, cache, clangOption, ...names] = process.argv.slice(2);
const root = process.cwd();
const configFile = path.join(root, ".clang-tidy");
/** @param {string[]} args */
const runClangTidy = (...args) => promisify(execFile)("clang-tidy-22", args, { maxBuffer: Infinity });
const version = (await runClangTidy("--version")).stdout;

/**
 * The project's files that `unit` includes, with its own file.
 * @param {TranslationUnit} unit
 */
async function listSources(unit) {
  const { stdout } = await promisify(exec)(unit.command.replace(/ -o \S+ -c /, " -MM "), { cwd: unit.directory });
  const words = stdout.match(/(\\ |[^\s\\])+/g) ?? [];
  return words.slice(1).map((word) => path.resolve(unit.directory, word.replaceAll("\\ ", " ")));
}

/**
 * Covers every input that decides the findings, but not the clone's location.
 * @param {TranslationUnit} unit
 * @param {string[]} sources
 */
function computeCacheKey(unit, sources) {
  const hash = createHash("sha256").update(version).update(clangOption);
  hash.update(unit.command.replaceAll(root, "").replace(" -Werror", ""));
  for (const file of [configFile, ...sources]) hash.update(readFileSync(file));
  return hash.digest("hex");
}

const uncheckedFiles = new Set(names.map((name) => path.resolve(name)));

/**
 * Checks `unit` if it is the first to contain one of the requested files.
 * @param {TranslationUnit} unit
 */
async function checkUnit(unit) {
  if (uncheckedFiles.size === 0) return;
  const sources = await listSources(unit);
  if (sources.filter((source) => uncheckedFiles.delete(source)).length === 0) return;
  const cacheEntry = path.join(cache, computeCacheKey(unit, sources));
  if (existsSync(cacheEntry)) return;
  await runClangTidy("--quiet", `--config-file=${configFile}`, `--extra-arg=${clangOption}`, "-p", build, unit.file);
  writeFileSync(cacheEntry, "");
}

/**
 * Whether `unit` is a requested source, or a unity file that names one.
 * @param {TranslationUnit} unit
 */
function hasRequestedSource({ file }) {
  if (!file.startsWith(build + path.sep)) return uncheckedFiles.has(file);
  const includes = readFileSync(file, "utf8").matchAll(/^#include "(.*\.cpp)"$/gm);
  return includes.some(([, source]) => uncheckedFiles.has(path.resolve(root, source)));
}

/** @type {TranslationUnit[]} */
const units = JSON.parse(readFileSync(path.join(build, "compile_commands.json"), "utf8"));
// The other units come last, and are checked only for a header that none of the first includes.
const queue = new Set([...units.filter(hasRequestedSource), ...units]).values();

async function runWorker() {
  for (const unit of queue) {
    await checkUnit(unit).catch((error) => {
      console.error(error.stdout || error.message);
      process.exitCode = 1;
    });
  }
}

mkdirSync(cache, { recursive: true });
await Promise.all(Array.from({ length: availableParallelism() }, runWorker));
