import { McpServer } from "@modelcontextprotocol/server";
import { serveStdio, StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { causeOf } from "../../base/errors.ts";
import { asFields } from "../../base/json.ts";
import { nodeStreams, PassThrough } from "../../base/platform/node_streams.ts";
import { VERSION } from "../../base/version.ts";
import type { Store } from "../../store/store.ts";
import { callerFinder } from "./caller.ts";
import { requestsIn } from "./input.ts";
import { underAliases } from "./review_tools.ts";
import { toolsFor } from "./toolset.ts";
import type { ToolsetOptions } from "./types.ts";

/** Serves the tools on stdin and stdout until the client closes stdin. */
export async function serveMcp(
  store: Store,
  options: ToolsetOptions & { session?: string },
): Promise<void> {
  const { instructions, tools } = toolsFor(store, options);
  tools.push(...underAliases(tools, store.env));
  const sessionOf = callerFinder(store, options.session || store.env.LOGBOOK_SESSION);

  const createServer = (): McpServer => {
    const server = new McpServer({ name: "logbook", version: VERSION }, { instructions });
    for (const { name, title, description, schema, annotations, call } of tools) {
      server.registerTool(
        name,
        { title, description, inputSchema: schema, annotations },
        async (input, { mcpReq }) => {
          const session = await sessionOf({
            client: server.server.getClientVersion()?.name,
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
    if (request instanceof Uint8Array) input.write(request);
    else {
      warn(request.error.message);
      await transport.send(request);
    }
  }
  await new Promise((resolve) => input.once("end", resolve).end());
}
