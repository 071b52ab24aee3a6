import { assert, assertEquals } from "@std/assert";
import { join } from "@std/path";
import { ClaudeLog, seeded } from "../support/builders.ts";
import { filesIn, type Scratch, test } from "../support/scratch.ts";

const answers = async (
  logbook,
) => [await logbook.status({ all: true }), await logbook.tail(), await logbook.usage()];
const chat = (word: string) =>
  new ClaudeLog("one").user(`${word} `.repeat(9000)).reply(word, {
    usage: { output_tokens: word.length },
  });

async function assertTrue(s: Scratch, message: string) {
  assertEquals(await answers(s.open()), await answers(s.open({ cache: false })), message);
}

test("a second status reads only what was appended", async (s) => {
  const log = chat("first");
  s.write(log.path, log.text);
  const bytesRead = async () => {
    let read = 0;
    await s.open({ onProgress: (done) => read = done }).status();
    return read;
  };
  assertEquals([await bytesRead(), await bytesRead()], [log.text.length, 0]);
  const more = `${JSON.stringify(log.user("more").lines.at(-1))}\n`;
  s.add(log.path, more);
  assertEquals(await bytesRead(), more.length);
});

test("the cache notices a log that grew, shrank, was replaced or was rewritten", async (s) => {
  const { path } = chat("x");
  const changes = {
    written: () => s.write(path, chat("first").text),
    grown: () => s.write(path, chat("first").user("more").text),
    shrunk: () => s.write(path, chat("one").text),
    "rewritten longer": () => s.write(path, chat("something").text),
    replaced: () => Deno.renameSync(s.write("other", chat("otherwise").text), join(s.home, path)),
    torn: () => s.add(path, '{"type":"user","uuid":"u","message":{"content":"la'),
    finished: () => s.add(path, 'te"}}\n'),
    removed: () => Deno.removeSync(join(s.home, path)),
  };
  for (const [name, change] of Object.entries(changes)) {
    change();
    await assertTrue(s, name);
  }
});

test("a corrupt or unwritable cache only costs time", async (s) => {
  const log = chat("first");
  s.write(log.path, log.text);
  const below = seeded(3);
  await answers(s.open());
  for (let round = 0; round < 30; round++) {
    const files = filesIn(join(s.dir, "cache"));
    assert(files.length > 0);
    for (const path of files) {
      const bytes = Deno.readFileSync(path);
      bytes[below(bytes.length)] ^= 1;
      s.write(path, round % 3 ? bytes : bytes.subarray(0, below(bytes.length)));
    }
    await assertTrue(s, `round ${round}`);
  }
  Deno.removeSync(join(s.dir, "cache"), { recursive: true });
  s.write(join(s.dir, "cache"), "not a folder");
  await assertTrue(s, "unwritable");
  assertEquals(s.warnings, []);
});
