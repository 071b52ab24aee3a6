/** `many_users.ts scoped|flat|stalls STORE…` times the library from inside one process. */
import { openLogbook } from "../../../lib/mod.ts";

const [work, ...stores] = Deno.args;
const at = (times, share) =>
  times.toSorted((a, b) => a - b)[Math.floor(share * (times.length - 1))];
const expect = (holds) => {
  if (!holds) throw new Error("wrong answer");
};

/** The stores take turns, so that a busy moment slows them alike. Each call opens its store anew. */
async function growth(isScoped) {
  const open = (dir, round) =>
    openLogbook(isScoped ? { dir, scope: `user-${round % 10}` } : { dir });
  const calls = {
    "Create, random id": (logbook) => logbook.create(),
    "Create, chosen id": (logbook, round) => logbook.create({ id: `New-${round}` }),
    "Find by whole id": async (logbook) =>
      expect((await logbook.session("Chat-7")).id === "Chat-7"),
    ...isScoped && {
      "List a page": async (logbook) => expect((await logbook.list({ limit: 5 })).length === 5),
    },
  };
  const medians = {};
  for (const [name, call] of Object.entries(calls)) {
    const times = stores.map(() => []);
    for (let round = 0; round < 300; round++) {
      for (const [index, dir] of stores.entries()) {
        const start = performance.now();
        const made = await call(open(dir, round), round);
        times[index].push(performance.now() - start);
        await made?.remove();
      }
    }
    medians[name] = times.map((some) => at(some, 0.5));
  }
  return medians;
}

/** Each chat lists, appends, makes a request, waits 0 to 200 ms for its model, and appends. */
async function stalls([dir]) {
  const chat = async (user, turns) => {
    const open = () => openLogbook({ dir, scope: `user-${user}` });
    const { id } = await open().create();
    for (let turn = 0; turn < turns; turn++) {
      await open().list({ limit: 20 });
      const session = await open().session(id);
      await session.append({ role: "user", content: "q".repeat(200) });
      expect((await session.as("anthropic").request()).messages.length === 2 * turn + 1);
      await new Promise((resolve) => setTimeout(resolve, (user * 37 + turn * 53) % 200));
      await session.append({ role: "assistant", content: "a".repeat(2000) });
    }
  };
  await chat(50, 2);
  const gaps = [];
  const start = performance.now();
  let last = start;
  const tick = () => {
    const now = performance.now();
    gaps.push(now - last);
    last = now;
  };
  const timer = setInterval(tick, 1);
  await Promise.all(Array.from({ length: 50 }, (_, user) => chat(user, 20)));
  clearInterval(timer);
  tick();
  return { median: at(gaps, 0.5), p99: at(gaps, 0.99), longest: at(gaps, 1), all: last - start };
}

console.log(JSON.stringify(await (work === "stalls" ? stalls(stores) : growth(work === "scoped"))));
