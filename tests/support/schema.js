// The specification's own JSON Schemas, where they lie beside the repository.
import { existsSync, readFileSync } from "node:fs";
import path from "node:path";
import Ajv from "ajv";
import Ajv2020 from "ajv/dist/2020.js";
import addFormats from "ajv-formats";
import { root } from "./home.js";

const fileOf = (version) => path.join(root, "../shared/samples/mcp-schema", `${version}.json`);
export const hasSchema = (version) => existsSync(fileOf(version));

const resultTypes = {
  initialize: "InitializeResult",
  "server/discover": "DiscoverResult",
  "tools/list": "ListToolsResult",
  "tools/call": "CallToolResult",
  "prompts/list": "ListPromptsResult",
  "prompts/get": "GetPromptResult",
  "resources/list": "ListResourcesResult",
  "resources/templates/list": "ListResourceTemplatesResult",
  "resources/read": "ReadResourceResult",
  "completion/complete": "CompleteResult",
  "subscriptions/listen": "SubscriptionsListenResult",
};

const checkers = new Map();

function checkerFor(version) {
  if (!checkers.has(version)) {
    const schema = JSON.parse(readFileSync(fileOf(version), "utf8"));
    const ajv = addFormats(new (schema.$defs ? Ajv2020 : Ajv)({ strict: false, validateSchema: false }));
    ajv.addSchema(schema, "mcp");
    checkers.set(version, (type, value) => {
      const validate = ajv.getSchema(`mcp#/${schema.$defs ? "$defs" : "definitions"}/${type}`);
      if (validate?.(value)) return;
      const why = validate ? ajv.errorsText(validate.errors) : "there is no such thing";
      throw new Error(`Not a ${type} of ${version}: ${why}\n${JSON.stringify(value).slice(0, 2000)}`);
    });
  }
  return checkers.get(version);
}

/** Throws unless the server may send `message`. `method` is that of the request which it answers. */
export function checkMessage(version, message, method) {
  // JSON-RPC gives the error for an unreadable request a null id, which these schemas cannot express.
  if (!hasSchema(version) || (message.error && (message.id ?? null) === null)) return;
  const check = checkerFor(version);
  check("JSONRPCMessage", message);
  if (message.method) check("id" in message ? "ServerRequest" : "ServerNotification", message);
  if (message.result?.resultType === "input_required") check("InputRequiredResult", message.result);
  else if (message.result) check(resultTypes[method] ?? "Result", message.result);
}
