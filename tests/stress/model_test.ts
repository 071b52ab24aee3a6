/** Random work on real sessions must agree with a model that is too simple to be wrong. */
import { assertEquals } from "@std/assert";
import { existsSync } from "@std/fs";
import { join } from "@std/path";
import { ConflictError, NotFoundError } from "../../lib/mod.ts";
import { EFFORT, pathOf, seeded } from "../support/builders.ts";
import { DAY, type Scratch, test } from "../support/scratch.ts";

class Model {
  nodes = [];
  active = null;
  plans = [];
  /** A ready text was replaced before its verdict. */
  contested = false;
  open = [];
  output = 0;
  running = false;
  touched = 0;

  get path() {
    const path = [];
    for (let node = this.active; node; node = node.isSummary ? null : node.parent) {
      path.unshift(node);
    }
    return path;
  }

  get waiting() {
    return this.open.length + Number(this.plans.at(-1)?.state === "ready");
  }
}

/** Each step changes both, and tells whether it wrote anything. */
const STEPS = {
  async append(session, model, text, below) {
    const [role, output] = [below(2) ? "user" : "assistant", below(100)];
    const id = await session.append({ role, content: text, usage: { output } });
    model.nodes.push(model.active = { id, role, text, parent: model.active });
    model.output += output;
    model.running = role === "user";
    return true;
  },
  async fork(session, model, _, below) {
    model.active = model.nodes[below(model.nodes.length + 1)] ?? null;
    await session.fork(model.active?.id ?? null);
    return true;
  },
  async compact(session, model, text) {
    const { path } = model;
    const cut = path.findLastIndex(({ role }) => role === "user");
    const id = await session.compact(() => text);
    assertEquals(id !== null, cut > (path[0]?.isSummary ? 1 : 0));
    if (id) model.nodes.push(path[cut].parent = { id, text, isSummary: true });
    return id !== null;
  },
  async plan(session, model, text) {
    await session.plan.write(text);
    model.contested ||= model.plans.at(-1)?.state === "ready";
    return model.plans.push({ text, state: "draft" });
  },
  async ready(session, { plans }) {
    assertEquals(await works(session.plan.ready()), plans.length > 0);
    return plans.at(-1)?.state === "draft" && (plans.at(-1).state = "ready");
  },
  async verdict(session, model, _, below) {
    const revision = [undefined, model.plans.length, model.plans.length - 1][below(3)];
    const fits = model.plans.at(-1)?.state === "ready" &&
      (revision === undefined ? !model.contested : revision === model.plans.length);
    const [verb, state] = below(2) ? ["approve", "approved"] : ["reject", "rejected"];
    assertEquals(await works(session.plan[verb]({ revision })), fits);
    if (fits) [model.plans.at(-1).state, model.contested] = [state, false];
    return fits;
  },
  ask: async (session, model, text) => model.open.push(await session.ask(text)),
  async answer(session, model, text) {
    const id = model.open.shift();
    assertEquals(await works(session.answer(text, { id })), id !== undefined);
    if (id) assertEquals(await session.findAnswer(id), text);
    return id !== undefined;
  },
};
const CHOICES = [
  ...Object.values(STEPS),
  STEPS.append,
  STEPS.append,
  STEPS.append,
  STEPS.verdict,
  STEPS.answer,
];

function works(call: Promise<unknown>): Promise<boolean> {
  return call.then(
    () => true,
    (error) =>
      error instanceof ConflictError || error instanceof NotFoundError
        ? false
        : Promise.reject(error),
  );
}

async function compare(logbook, models: Map<string, Model>) {
  const [rows, list, inbox] = [
    await logbook.status({ all: true }),
    await logbook.list(),
    await logbook.inbox(),
  ];
  assertEquals(rows.map(({ id }) => id).sort(), [...models.keys()].sort());
  assertEquals(
    (await logbook.usage()).total.output,
    [...models.values()].reduce((sum, { output }) => sum + output, 0),
  );
  for (const [id, model] of models) {
    const session = await logbook.session(id);
    assertEquals(await pathOf(session), model.path.map(({ text }) => text));
    assertEquals(list.find((one) => one.id === id).message_count, model.nodes.length);
    assertEquals(
      rows.find((row) => row.id === id).phase,
      model.waiting ? "waiting" : model.running ? "running" : "open",
    );
    assertEquals(inbox.filter((item) => item.session === id).length, model.waiting);
    if (model.plans.length === 0) continue;
    assertEquals(
      (await session.plan.history()).map(({ state }) => state),
      model.plans.map(({ state }) => state),
    );
    assertEquals((await session.plan.read()).content, model.plans.at(-1).text);
  }
}

async function play(s: Scratch, cache: string, seed: number) {
  const below = seeded(seed);
  const dir = join(s.root, `store-${seed}`);
  const models = new Map<string, Model>();
  const saved = [];
  // Ahead of the real clock, which dates the plan files.
  let now = Date.now() + DAY;
  for (let step = 0; step < 80; step++) {
    const open = () =>
      s.open({ dir, cache: cache !== "off", sync: false, now: () => new Date(now) });
    now += DAY;
    const id = `s${below(3)}`;
    if (below(10) === 0) {
      await open().sweep({ sessionsMs: 3.5 * DAY, plansMs: 1000 * DAY });
      for (const [id, model] of models) {
        if (!model.waiting && !model.running && now - model.touched > 3.5 * DAY) models.delete(id);
      }
    } else if (!models.has(id)) {
      await open().create({ id });
      models.set(id, Object.assign(new Model(), { touched: now }));
    } else if (
      await CHOICES[below(CHOICES.length)](
        await open().session(id),
        models.get(id),
        `text ${step}`,
        below,
      )
    ) {
      models.get(id).touched = now;
    }
    if (cache === "stale" && existsSync(join(dir, "cache"))) {
      for (const { name } of Deno.readDirSync(join(dir, "cache"))) {
        saved.push([name, Deno.readFileSync(join(dir, "cache", name))]);
      }
      for (let count = 0; count < 4; count++) {
        const [name, bytes] = saved[below(saved.length)];
        s.write(join(dir, "cache", name), bytes);
      }
    }
    await compare(open(), models);
  }
  assertEquals((await s.open({ dir }).check()).problems, []);
}

for (const cache of ["on", "off", "stale"]) {
  test(`random work agrees with the model, with the cache ${cache}`, async (s) => {
    for (let seed = 1; seed <= 3 * EFFORT; seed++) await play(s, cache, 1000 * cache.length + seed);
    assertEquals(s.warnings, []);
  });
}
