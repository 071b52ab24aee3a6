/** Prompts and permission lists name the tools, so the server goes on offering each as it was. */
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { PROGRAM } from "../support/program.ts";
import { test } from "../support/scratch.ts";
import { assertFactsPinned } from "./pinned.ts";
import { schemaFacts } from "./schema_facts.ts";

test("the MCP server's tools and their arguments are pinned, with those for Gemini", async (s) => {
  const [command, ...args] = [...PROGRAM, "mcp", "--no-sweep"];
  // On Windows the transport would pass on the real user's USERPROFILE.
  const env = { ...s.env, USERPROFILE: s.home, GEMINI_CLI: "1" };
  const client = new Client({ name: "test", version: "1" });
  await client.connect(new StdioClientTransport({ command, args, env, cwd: s.cwd }));
  const { tools } = await client.listTools().finally(() => client.close());
  const facts = tools.flatMap(({ name, inputSchema }) => [...schemaFacts(name, inputSchema)]);
  assertFactsPinned("mcp", facts);
});
