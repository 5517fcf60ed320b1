// Fills a state directory by using toolhost: settings, secrets, machines, buttons, tokens, users and a chat.
import { calling, serveAssistant } from "./assistant.js";
import { password } from "./console.js";
import { makeDeck } from "./deck.js";
import { serveModel } from "./models.js";
import { askAndApprove } from "./owner.js";
import { connect } from "./peer.js";

/** A gallery with one signed pack, made elsewhere so that no path of it reaches the sample. */
export async function publishSamplePack(test) {
  const author = makeDeck(test);
  const pack = { pack_id: "basics", name: "Basics", pack_ver: "1.0.0" };
  await author.owner("create_button", { name: "Uptime", command: "uptime" });
  const exported = await author.owner("export_pack", { ...pack, path: "basics.cdpack", button_ids: ["Uptime"] });
  await author.output(["-m", "zipfile", "-e", exported.path, "gallery"], { command: "python3" });
  author.write("gallery/index.json", JSON.stringify({ packs: [{ ...pack, path: "pack.toml", sig: "pack.sig" }] }));
  return { gallery: author.path("gallery"), trusted_keys: [exported.public_key] };
}

/** Needs the plugins buttons, packs (with the sample gallery), admin, console and assistant. Returns the credentials. */
export async function populateState(home) {
  await home.owner("set_setting", { key: "audit_days", value: "36500" });
  await home.owner("set_setting", { key: "policy.tools.kill_all", value: "deny" });
  await home.output(["secret", "set", "door_code"], { input: "sésame 4711" });

  const machine = { name: "nas", host: "192.0.2.10", user: "backup", group: "storage", password: "sample password" };
  await home.owner("create_machine", machine);
  await home.owner("create_profile", { name: "Top", working_dir: "/" });
  await home.granted("Tür", "pwd; printf %s {{code}} | base64", {
    profile_id: "Top",
    tool_name: "door",
    variables: { code: { from_secret: "door_code" } },
  });
  await home.granted("Space", "df -h {{path}}", { machine_ids: ["nas"], category: "Disks" });
  await home.owner("set_variable_values", { key: "path", values: ["/srv", "/var"] });
  await home.owner("install_pack", { pack_id: "basics" });
  await home.owner("update_button", { id: "Uptime", tooltip: "Edited here" });
  await home.owner("set_dashboard", { theme: "dark" });

  const tokens = {
    laptop: await home.createToken("laptop", "--role", "admin"),
    kiosk: await home.createToken("kiosk", "--tools", "button_door"),
    revoked: await home.createToken("revoked"),
  };
  await home.output(["token", "revoke", "revoked"]);

  const { site, admin } = await serveAssistant(home);
  const laptop = await connect(home, { server: site.server, token: tokens.laptop });
  const call = ["run_command", { command: "echo allowed; exit 3", cwd: "/" }];
  await askAndApprove(home, laptop, call, "--always");
  await laptop.call(...call);

  await site.addUser("guest", "viewer");
  const model = await serveModel(home, { key: "sample-provider-key" });
  await admin.json("settings", { ...model.settings(), key: "sample-provider-key", instructions: "Be brief." });
  await admin.json("workflows", { title: "Weekly check", instructions: "Look at the disks." });
  model.script(calling(["call_tool", { name: "list_categories", arguments: {} }]), "There is a category for disks.");
  await admin.say("Which categories are there?");
  await site.server.stop();
  return { tokens, password };
}
