// A home with the plugin in tests/plugins/lab.cpp, whose tools note in a journal that they ran.
import { existsSync, readFileSync } from "node:fs";
import { fixture, Home } from "./home.js";
import { until } from "./wait.js";

class Lab extends Home {
  /** `config` as for any home, with `lab` for the settings of that plugin. */
  setUp({ lab, plugins, ...config } = {}) {
    const all = { lab: fixture("lab", { folder: this.folder, ...lab }), ...plugins };
    this.configure({ tools: { listing: "all" }, ...config, plugins: all });
  }

  journal() {
    return existsSync(this.path("journal")) ? readFileSync(this.path("journal"), "utf8").split("\n").slice(0, -1) : [];
  }

  noted(line) {
    return until(
      () => this.journal().includes(line),
      () => `"${line}" in the journal, which holds ${this.journal()}`,
    );
  }

  /** Starts a call that lasts until open(gate). Gives its id once it runs. */
  async hold(peer, gate, tool = "hold") {
    const id = peer.send("tools/call", { name: tool, arguments: { text: gate } });
    await this.noted(`holding ${gate}`);
    return id;
  }

  open(gate) {
    this.write(gate, "");
  }
}

export function makeLab(test, config) {
  const lab = new Lab();
  test.after(() => lab.remove());
  lab.setUp(config);
  return lab;
}
