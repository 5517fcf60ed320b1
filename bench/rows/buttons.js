import { stringify } from "smol-toml";
import { ours, side } from "../sides.js";

const config = { policy: { approval: "never" }, plugins: { buttons: { allow_execution: true } } };

/**
 * toolhost with `count` granted buttons in its store.
 * @param {string} name
 * @param {number} count
 * @param {import("../sides.js").Load} load
 */
function withButtons(name, count, load) {
  const button = Array.from({ length: count }, (_, position) => ({
    id: `id-${position}`,
    name: `Button ${position}`,
    command: "echo {{word}}",
    show_output: true,
    mcp_executable: true,
    position,
  }));
  return side(name, async (home) => {
    home.write("in/buttons.toml", stringify({ button }));
    await home.output(["call", "import_commandeck", "path=in"]);
    return JSON.stringify(await ours({ ...config, state_dir: home.stateDir }, load).measure());
  });
}

const execute = { tool: "execute_button", args: { name: "button 7", variables: { word: "hello" } }, expect: "hello" };
const get = { tool: "get_button", args: { name: "button 7" }, expect: "id-7" };
const list = { tool: "list_buttons", args: { limit: 10 }, expect: "id-7" };
const runCommand = { tool: "run_command", args: { command: "echo hello" }, expect: "hello" };

/** @type {import("../table.js").Row[]} */
export const rows = [
  {
    name: "buttons-execute",
    work: "`execute_button` of `echo {{word}}`: median wait",
    figure: "p50_us",
    ours: withButtons("toolhost", 10, execute),
    must: { bound: 1.2, times: ours(config, runCommand, "run_command") },
  },
  {
    name: "buttons-get",
    work: "`get_button` by name among 10,000: median wait",
    figure: "p50_us",
    ours: withButtons("toolhost", 10000, get),
    must: { bound: 2, times: withButtons("among 10", 10, get) },
  },
  {
    name: "buttons-list",
    work: "a page of `list_buttons` among 10,000: median wait",
    figure: "p50_us",
    ours: withButtons("toolhost", 10000, list),
    must: { bound: 2, times: withButtons("among 10", 10, list) },
  },
];
