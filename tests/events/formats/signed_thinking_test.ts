/** Against a model that signs its thinking over all that it was sent, and checks as Anthropic does. */
import { assert, assertEquals } from "@std/assert";
import { EFFORT, seeded } from "../../support/builders.ts";
import { test } from "../../support/scratch.ts";
import { assertAccepted } from "./providers.ts";
import { STEPS } from "./steps.ts";

const SIGNED = {
  anthropic: (signature: string) => ({ type: "thinking", thinking: "Hm", signature }),
  "ai-sdk": (signature: string) => (
    { type: "reasoning", text: "Hm", providerOptions: { anthropic: { signature } } }
  ),
};

const signatureOf = (part) => part.signature ?? part.providerOptions?.anthropic.signature;
const partsOf = ({ content }) => Array.isArray(content) ? content : [];
const signaturesIn = ({ messages }) => messages.flatMap(partsOf).map(signatureOf).filter(Boolean);

class Model {
  readonly #seen = new Map<string, { context: string; signatures: string[] }>();

  reply(format: string, request, calls = []) {
    const signature = `s${this.#seen.size}`;
    this.#seen.set(signature, { context: contextOf(request), signatures: signaturesIn(request) });
    const [{ content }] = STEPS[format].reply("Yes", calls);
    const said = content.filter(({ type }) => type !== "thinking");
    return { role: "assistant", content: [SIGNED[format](signature), ...said] };
  }

  check(request, label: string): void {
    for (const [at, message] of request.messages.entries()) {
      const [signature] = signaturesIn({ messages: [message] });
      if (!signature) continue;
      const before = { ...request, messages: request.messages.slice(0, at) };
      const { context, signatures } = this.#seen.get(signature)!;
      assertEquals(contextOf(before), context, `${label}: the messages before ${signature}`);
      const kept = signaturesIn(before);
      assertEquals(kept, signatures.slice(signatures.length - kept.length), `${label}: a gap`);
    }
  }
}

const contextOf = ({ system, messages }) =>
  JSON.stringify([system, messages], (_, value) => value && signatureOf(value) ? undefined : value)
    .replaceAll("[null,", "[");

const prompt = (content: string) => ({ role: "user", content });

for (const format of Object.keys(SIGNED)) {
  test(`${format}: a compaction in a tool loop drops the older thinking, and not the later`, async (s) => {
    const session = await s.open({ sync: false }).create();
    const [chat, model] = [session.as(format), new Model()];
    const step = async (id: string) => {
      const calls = [{ id, name: "read", input: {} }];
      await chat.append(model.reply(format, await chat.request(), calls));
      await chat.append(STEPS[format].results(calls, "ok"));
    };
    await chat.append([{ role: "system", content: "Rules" }, prompt("Go")]);
    await step("a");
    await step("b");
    assertEquals(signaturesIn(await (await session.clone()).as(format).request()), ["s0", "s1"]);

    await session.compact((_, { request }) => `${signaturesIn(request(format)).length} signed`);
    await assertAccepted(session, format);
    await step("c");
    for (const cache of [true, false]) {
      const request = await (await s.open({ cache }).session(session.id)).as(format).request();
      assertEquals(signaturesIn(request), ["s2"]);
      assert(JSON.stringify(request).includes("0 signed"));
    }
    assertEquals(signaturesIn(await (await session.clone()).as(format).request()), []);
    assertEquals(JSON.stringify(await session.tree()).match(/"s\d"/g).length, 3);
  });
}

test("no mix of formats, compactions, branches, clones and late results breaks a signature", async (s) => {
  const logbook = s.open({ sync: false });
  let sent = 0;
  for (let seed = 1; seed <= 3 * EFFORT; seed++) {
    const below = seeded(seed);
    const model = new Model();
    const formats = Object.keys(SIGNED);
    const unanswered = [];
    let session = await logbook.create();
    await session.as("anthropic").append(prompt("Go"));
    for (let step = 0; step < 25; step++) {
      const format = formats[below(4) === 0 ? 1 - seed % 2 : seed % 2];
      const kind = below(12);
      const calls = [{ id: `c${below(6) ? step : 0}`, name: "read", input: {} }];
      if (kind === 0) await session.compact(() => "Summary", { keepTokens: below(80) + 1 });
      else if (kind === 1) session = await session.clone();
      else if (kind === 2) {
        const prompts = (await session.tree()).filter(({ role }) => role === "user");
        if (prompts.length > 0) await session.fork(prompts[below(prompts.length)].id);
      } else if (kind === 3) {
        await session.as("openai-chat").append(STEPS["openai-chat"].reply("Other ", calls));
        await session.append(prompt("Never mind"));
        unanswered.push(calls);
      } else if (kind === 4 && unanswered.length > 0) {
        await session.as("openai-chat").append(
          STEPS["openai-chat"].results(unanswered.pop(), "late"),
        );
      } else {
        const chat = session.as(format);
        await chat.append(model.reply(format, await chat.request(), calls));
        await chat.append([...STEPS[format].results(calls, "ok"), prompt("More")]);
      }
      for (const format of formats) {
        const request = await session.as(format).request();
        model.check(request, `seed ${seed}, step ${step}, ${format}`);
        sent += signaturesIn(request).length;
      }
    }
  }
  assert(sent > 50, `only ${sent} signatures were sent`);
});
