// The official TypeScript clients, connected to a server of the test's own.
import { toolhost } from "./home.js";
import { bearer } from "./http.js";

const libraries = {
  1: async () => ({
    ...(await import("@modelcontextprotocol/sdk/client/index.js")),
    ...(await import("@modelcontextprotocol/sdk/client/stdio.js")),
    ...(await import("@modelcontextprotocol/sdk/client/streamableHttp.js")),
  }),
  2: async () => ({
    ...(await import("@modelcontextprotocol/client")),
    ...(await import("@modelcontextprotocol/client/stdio")),
  }),
};

/** With a `url` it uses HTTP, and otherwise starts a server on stdio. Other options go to the Client. */
export async function officialClient(home, { major = 1, url, token, ...options } = {}) {
  const { Client, StdioClientTransport, StreamableHTTPClientTransport } = await libraries[major]();
  const client = new Client({ name: "tests", version: "1" }, options);
  home.defer(() => client.close());
  await client.connect(
    url
      ? new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers: bearer(token) } })
      : new StdioClientTransport({
          command: toolhost,
          args: ["serve"],
          env: home.env,
          cwd: home.folder,
          stderr: "ignore",
        }),
  );
  return client;
}
