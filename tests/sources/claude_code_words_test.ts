/** Every text that a person typed or a model said is in the tree, once. */
import { assert, assertEquals } from "@std/assert";
import { join } from "@std/path";
import { FIXTURES, test } from "../support/scratch.ts";

const NOT_TYPED = /^(<|\[Request interrupted)/;

function textsIn(content): string[] {
  if (typeof content === "string") return [content];
  return (content ?? []).map((block) => block.text ?? block.thinking).filter(Boolean);
}

function typedIn(text: string): string[] {
  const inside = (tag) => new RegExp(`<${tag}>([^]*)</${tag}>`).exec(text)?.[1];
  if (inside("command-name")) {
    return [`${inside("command-name")} ${inside("command-args") ?? ""}`.trim()];
  }
  if (inside("bash-input")) return [`!${inside("bash-input")}`];
  return NOT_TYPED.test(text) ? [] : [text];
}

/** Reads the raw records, with none of the decoder's code. */
function wordsIn(path: string): string[] {
  const records = Deno.readTextFileSync(path).trim().split("\n").map((line) => JSON.parse(line));
  const lines = new Map(records.map((record) => [record.uuid, record]));
  const words = [...lines.values()].flatMap((line) => {
    if (line.isMeta || line.isCompactSummary || line.message?.model === "<synthetic>") return [];
    if (line.type === "assistant") return textsIn(line.message.content);
    if (line.type === "user") return textsIn(line.message.content).flatMap(typedIn);
    if (line.subtype === "local_command") return typedIn(line.content);
    return textsIn(line.attachment?.type === "queued_command" ? line.attachment.prompt : [])
      .flatMap(typedIn);
  });
  const queued = records.filter(({ operation }) => operation === "enqueue")
    .flatMap(({ content }) => textsIn(content)).flatMap(typedIn);
  return [...words, ...queued.filter((text) => !words.includes(text))];
}

test("claude-code: all that was typed or said in the fixtures is in the tree, once", async (s) => {
  const cases = [...Deno.readDirSync(join(FIXTURES, "misread"))].map(({ name }) => name)
    .filter((name) => name.startsWith("cc-"));
  for (const name of cases) s.copy(join(FIXTURES, "misread", name), name);
  s.sample("claude-code");

  let checked = 0;
  for (const home of [s.home, ...cases.map((name) => join(s.home, name))]) {
    const logbook = s.open({ env: { ...s.env, HOME: home, USERPROFILE: home } });
    for (const { id, path } of await logbook.list({ skipEmpty: true })) {
      const words = wordsIn(path);
      const shown = (await (await logbook.session(id)).tree())
        .flatMap(({ content }) => textsIn(content));
      assertEquals(shown.filter((text) => words.includes(text)).sort(), words.sort(), path);
      checked += words.length;
    }
  }
  assert(checked > 80, `only ${checked} texts were found`);
});
