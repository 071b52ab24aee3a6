/** `writer.ts WORK NAME COUNT` writes to the session "one", and prints what was acknowledged. */
import { openLogbook } from "../../lib/mod.ts";

const [work, name, count] = Deno.args;
const session = await openLogbook().session("one");
const length = { append: 10, plan: 5000, large: 2_000_000 }[work];
for (let at = 0; at < Number(count); at++) {
  const content = `${name} ${at}: ${"x".repeat(length)}.`;
  await (work === "plan" ? session.plan.write(content) : session.append({ role: "user", content }));
  console.log(`${name} ${at}`);
}
