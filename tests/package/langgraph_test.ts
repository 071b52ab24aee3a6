/** LangGraph's own validation suite, which needs Vitest, against the package on Node. */
import { assert, assertEquals } from "@std/assert";
import { join } from "@std/path";
import config from "../../deno.json" with { type: "json" };
import { test } from "../support/scratch.ts";
import { installIn, RUNTIMES } from "./install.ts";

const PACKAGES = [
  ...Object.values(config.imports).filter((name) => name.startsWith("npm:@langchain/"))
    .map((name) => name.slice("npm:".length)),
  "@langchain/langgraph-checkpoint-validation@1.1.1",
];

test("LogbookSaver passes all of LangGraph's validation suite", async (s) => {
  const app = join(s.root, "app");
  await installIn(app, ...PACKAGES);
  const vitest = [RUNTIMES["the newest Node"], join(app, "node_modules", "vitest", "vitest.mjs")];
  const args = ["run", "--globals", "--reporter=json", "--outputFile=report.json"];
  const { code, stderr } = await s.run(args, { cwd: app }, vitest);
  const report = JSON.parse(Deno.readTextFileSync(join(app, "report.json")));
  const results = report.testResults.flatMap(({ assertionResults }) => assertionResults);
  assertEquals(results.filter(({ status }) => status !== "passed"), []);
  assertEquals(code, 0, stderr);
  assert(results.length > 700, `only ${results.length} tests ran`);
});
