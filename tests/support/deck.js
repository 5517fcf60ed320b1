// Homes for the buttons and packs plugins. Their gallery is always one that the test has made.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import path from "node:path";
import { Home, root } from "./home.js";
import { connect } from "./peer.js";

export const samples = path.join(root, "../shared/samples");
export const noSamples = !existsSync(samples) && "it needs ../shared/samples";

class Deck extends Home {
  /** `config` as for any home, with `buttons`, `packs` and `ssh` for those plugins' settings. */
  setUp({ buttons, packs, ssh, ...config } = {}) {
    const plugins = {
      ...config.plugins,
      buttons: { allow_execution: true, ...buttons },
      packs: { gallery: this.path("gallery"), ...packs },
      ssh: { ssh_config: this.write(".ssh/config", ""), ...ssh },
    };
    this.configure({ tools: { listing: "all" }, roots: [this.path("files")], ...config, plugins });
  }

  /** A call at the command line, which must succeed. */
  async owner(tool, args = {}) {
    return this.callTool(tool, args);
  }

  /** Makes a granted button that returns its output. */
  async granted(name, command, more = {}) {
    return (await this.owner("create_button", { name, command, show_output: true, mcp_executable: true, ...more }))
      .created;
  }

  /** A peer with json() for a call that must succeed, refused() for a refusal in JSON, and buttons() for them all. */
  async client(options) {
    const peer = await connect(this, options);
    peer.json = async (...call) => JSON.parse(await peer.text(...call));
    peer.refused = async (...call) => JSON.parse(await peer.failure(...call));
    peer.buttons = async (cursor) => {
      const page = await peer.json("list_buttons", { cursor });
      return page.next_cursor ? [...page.buttons, ...(await peer.buttons(page.next_cursor))] : page.buttons;
    };
    return peer;
  }

  /** A peer that says yes to each approval, as a person at the client would. */
  approvingClient() {
    return this.client({ answers: { elicitation: approve } });
  }
}

export const approve = () => ({ action: "accept", content: { allow: "once" } });

export function makeDeck(test, config) {
  const deck = new Deck();
  test.after(() => deck.remove());
  deck.setUp(config);
  deck.write("files/.keep", "");
  return deck;
}

/** Compares only the members that `expected` has. */
export function assertHas(actual, expected) {
  assert.deepEqual(Object.fromEntries(Object.keys(expected).map((key) => [key, actual[key]])), expected);
}
