/** `blame` among many logs, of which one wrote the commit. */
import { assertEquals } from "@std/assert";
import { join } from "@std/path";
import { openLogbook } from "../../lib/mod.ts";
import { call, result, user } from "../support/builders.ts";
import { busyHome, grow, usageOf } from "./home.ts";
import { type Contender, race, runToEnd } from "./measure.ts";
import { logbook, row } from "./program.ts";

export const benches: Record<string, () => Promise<void>> = {
  async blame() {
    const home = await busyHome();
    const content = Array.from({ length: 200 }, (_, at) => `const price${at} = ${at};\n`).join("");
    Deno.writeTextFileSync(join(home.path, "cart.js"), content);
    const session = await openLogbook({ env: { HOME: home.path }, cwd: home.path }).create();
    const write = call("c", "Write", { file_path: "cart.js", content });
    await session.record([user("Add the prices"), write, result("c")]);
    const commit =
      "git init -q && git add cart.js && git -c user.name=a -c user.email=a@example.com commit -qm Prices";
    await runToEnd({ command: ["sh", "-c", commit], home: home.path });

    const before = () => grow(home);
    const blameOf = (target: string): Contender => ({
      command: [...logbook, "blame", target, "--json"],
      home: home.path,
      before,
      check: (stdout) => assertEquals(JSON.parse(stdout).map((row) => row.session), [session.id]),
    });
    const usage = { ...usageOf(home.path, home.tokens), before };
    const [ofCommit, ofLine, next] = await race(9, blameOf("HEAD"), blameOf("cart.js:7"), usage);
    row(`Next \`blame COMMIT\`, ${home.label}`, ofCommit, "next `usage`", next, { cpu: 2 });
    row(`Next \`blame FILE:LINE\`, ${home.label}`, ofLine, "next `usage`", next, { cpu: 2 });
  },
};
