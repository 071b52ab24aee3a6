/**
 * The Claude Agent SDK's own types and conformance tests. Installing that package would download a
 * large program, so `npm pack` fetches the package alone.
 */
import { assert, assertEquals, assertMatch } from "@std/assert";
import { join, toFileUrl } from "@std/path";
import { ROOT } from "../support/program.ts";
import { decode, posixTest } from "../support/scratch.ts";

const PACKAGE = "@anthropic-ai/claude-agent-sdk@0.3.358";
const TYPES = /^export declare type Session(Key|Store|StoreEntry|SummaryEntry) = [^]*?^};/gm;
const urlOf = (path: string) => JSON.stringify(toFileUrl(join(ROOT, path)));

const SUITE = `
import { LogbookSessionStore } from ${urlOf("lib/connect/adapters/claude_agent_sdk.ts")};
import { runSessionStoreConformance } from "./package/testing.mjs";
import type { SessionStore } from "./types.ts";

const open = (): SessionStore => new LogbookSessionStore({ dir: crypto.randomUUID() });
runSessionStoreConformance(open, { test: Deno.test });
`;

posixTest("the store has the SDK's type, and passes its conformance tests", async (s) => {
  const inScratch = async (command: string, ...args: string[]) => {
    const { success, stdout, stderr } = await new Deno.Command(command, { args, cwd: s.cwd })
      .output();
    assert(success, decode(stderr));
    return decode(stdout).trim();
  };
  await inScratch("tar", "xzf", await inScratch("npm", "pack", "--silent", PACKAGE));
  // The rest of its declarations need its peers.
  const types = Deno.readTextFileSync(join(s.cwd, "package", "sdk.d.ts")).match(TYPES) ?? [];
  assertEquals(types.length, 4);
  s.write("project/types.ts", types.join("\n"));
  s.write("project/suite.ts", SUITE);

  const deno = [Deno.execPath(), "test", "-A", "--config", join(ROOT, "deno.json")];
  const { code, stdout, stderr } = await s.run(["suite.ts"], { env: { NO_COLOR: "1" } }, deno);
  assertEquals(code, 0, stdout + stderr);
  assertMatch(stdout, /14 passed/);
});
