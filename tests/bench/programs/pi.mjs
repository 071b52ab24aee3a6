import { readdirSync } from "node:fs";
import process from "node:process";
import { COUNT, textOf, timed } from "./workload.mjs";

const [manager, task, dir] = process.argv.slice(2);
const { SessionManager } = await import(manager);

const tasks = {
  append() {
    const session = SessionManager.create("/project", dir);
    for (let index = 0; index < COUNT; index++) {
      const content = [{ type: "text", text: textOf(index) }];
      const usage = { input: 100, output: 20, cacheRead: 0, cacheWrite: 0 };
      session.appendMessage(
        index % 2 ? { role: "assistant", content, usage } : { role: "user", content },
      );
    }
    return COUNT;
  },
  open: () => SessionManager.open(`${dir}/${readdirSync(dir)[0]}`).getBranch().length,
  list: async () => (await SessionManager.listAll()).length,
};
await timed(tasks[task]);
