import { CLIENT_INFO_META_KEY, McpServer } from "@modelcontextprotocol/server";
import { serveStdio, StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { causeOf } from "../../base/errors.ts";
import { asEmbeddedJson, asFields, asText } from "../../base/json.ts";
import { nodeStreams, PassThrough } from "../../base/platform/node_streams.ts";
import { fromBytes } from "../../base/text.ts";
import { VERSION } from "../../base/version.ts";
import { SOURCES } from "../../sources/mod.ts";
import type { Store } from "../../store/store.ts";
import { callerFinder } from "./caller.ts";
import { requestsIn } from "./input.ts";
import { underAliases } from "./review_tools.ts";
import { toolsFor } from "./toolset.ts";
import type { ToolsetOptions } from "./types.ts";

const OWN_DIALOGS = SOURCES.flatMap(({ ownDialogs }) => ownDialogs ?? []);

/** Serves the tools on stdin and stdout until the client closes stdin. */
export async function serveMcp(
  store: Store,
  options: ToolsetOptions & { session?: string },
): Promise<void> {
  const sessionOf = callerFinder(store, options.session || store.env.LOGBOOK_SESSION);
  let client: string | undefined;

  const createServer = (): McpServer => {
    // A host that names a session runs the agent itself, with nobody at its dialogs.
    const own = options.session
      ? undefined
      : OWN_DIALOGS.find(({ mcpClient }) => mcpClient === client);
    const { instructions, tools } = toolsFor(store, options, own);
    tools.push(...underAliases(tools, store.env));
    const server = new McpServer({ name: "logbook", version: VERSION }, { instructions });
    for (const { name, title, description, schema, annotations, call } of tools) {
      server.registerTool(
        name,
        { title, description, inputSchema: schema, annotations },
        async (input, { mcpReq }) => {
          const session = await sessionOf({
            client,
            tool: name,
            input: asFields(input),
            meta: asFields(mcpReq._meta),
          });
          const { text, isError } = await call(input, { session, signal: mcpReq.signal });
          return { content: [{ type: "text", text }], isError };
        },
      );
    }
    return server;
  };
  const input = new PassThrough();
  const transport = new StdioServerTransport(input, nodeStreams.stdout, {
    maxBufferSize: Infinity,
  });
  const warn = (message: string): void => store.warn({ path: "mcp", message });
  serveStdio(createServer, { transport, onerror: (error) => warn(causeOf(error)) });
  for await (const request of requestsIn(nodeStreams.stdin)) {
    if (request instanceof Uint8Array) {
      client ||= clientIn(request);
      input.write(request);
    } else {
      warn(request.error.message);
      await transport.send(request);
    }
  }
  await new Promise((resolve) => input.once("end", resolve).end());
}

/**
 * The name that a client gives in its handshake, or since revision 2026-07-28 in each request.
 * The SDK wants the instructions before it reads either.
 */
function clientIn(lines: Uint8Array): string | undefined {
  return fromBytes(lines).split("\n").filter((line) => line.includes("clientInfo")).map((line) => {
    const { clientInfo, _meta } = asFields(asFields(asEmbeddedJson(line)).params);
    return asText(asFields(clientInfo ?? asFields(_meta)[CLIENT_INFO_META_KEY]).name);
  }).find(Boolean);
}
