/** Shapes are written by hand, so these tests watch what each decoder really reads. */
import { assert, assertEquals } from "@std/assert";
import { project, projectInPlace } from "../../lib/base/disk/kernel.ts";
import { recordsOf } from "../../lib/base/disk/records.ts";
import { SAID } from "../../lib/history/recall/said.ts";
import { REPLIES } from "../../lib/history/usage/replies.ts";
import { foldProgress } from "../../lib/mod.ts";
import { decodeOf } from "../../lib/sources/decoder.ts";
import { SOURCES } from "../../lib/sources/mod.ts";
import { RARE_RECORDS } from "../support/rare_records.ts";
import { encode, jsonLines, test } from "../support/scratch.ts";

/**
 * The fields that a depth leaves out on purpose, with all that is inside them. `*` stands for a
 * walk over every key, so a key that is read by name still has to be in the shape.
 */
const OMITTED = {
  "claude-code": {
    outline: `message.content.content message.content.thinking message.content.source
      message.content.title
      message.content.input.* message.content.* message.usage data`,
  },
  codex: {
    outline: `result tools payload.tools payload.images payload.content.* payload.item.id
      payload.exit_code payload.success payload.result payload.replacement_history.content.image_url
      content.image_url payload.content.image_url payload.item.content.image_url
      output.image_url payload.output.image_url encrypted_content payload.encrypted_content`,
    usage: `metadata payload.effort payload.text payload.images payload.thread_name
      payload.replacement_history payload.review_output payload.recipient
      payload.exit_code payload.success payload.result payload.tools payload.status tools status
      payload.item.id payload.item.content payload.item.text payload.item.summary_text
      payload.item.review_output payload.item.status payload.item.command payload.item.server
      payload.item.tool
      payload.revised_prompt revised_prompt result payload.phase payload.content payload.summary payload.message
      payload.name payload.call_id payload.arguments payload.input payload.action payload.output
      payload.error payload.num_turns encrypted_content payload.encrypted_content
      phase content summary name call_id arguments input action output`,
  },
  copilot: {
    outline: `data.result.content data.shellExecution`,
    usage: `data.result.content data.shellExecution`,
  },
  pi: {
    usage: `parentId message.content message.errorMessage message.toolCallId
      message.isError message.command message.output content summary firstKeptEntryId replacement
      targetId name thinkingLevel firstKeptEntryIndex message.excludeFromContext`,
  },
};

/** Calls `onRead` with the dotted path of every field that is read. Lists add nothing to a path. */
function watched(value, onRead, path = []) {
  if (typeof value !== "object" || value === null) return value;
  let walked;
  return new Proxy(value, {
    // `Object.values` and a spread ask this about each key just before they read it.
    getOwnPropertyDescriptor(target, key) {
      walked = key;
      return Reflect.getOwnPropertyDescriptor(target, key);
    },
    get(target, key) {
      const isWalk = key === walked;
      walked = undefined;
      if (key === "toJSON") return undefined;
      if (Array.isArray(target) || typeof key === "symbol") {
        return watched(target[key], onRead, path);
      }
      onRead([...path, isWalk ? "*" : key].join("."));
      return isWalk ? target[key] : watched(target[key], onRead, [...path, key]);
    },
  });
}

function isIn(shape, path: string): boolean {
  for (const key of path.split(".")) {
    if (typeof shape !== "object") break;
    shape = shape[key];
  }
  return shape !== undefined;
}

function pathsIn(shape): string[] {
  return Object.entries(shape).flatMap(([key, inner]) =>
    typeof inner === "object" ? pathsIn(inner).map((path) => `${key}.${path}`) : [key]
  );
}

const decoderFor = (source, depth) => (depth === "usage" && source.decodeUsage) || source.decode;

/** Decodes a session, passing each record through `prepare` with the shape in force. */
async function eventsOf(found, depth, prepare, decode = decoderFor(found.source, depth)) {
  const { source, spec: { documents = [], lines, begin, locate } } = found;
  const { state, past = [] } = await begin((path) => Promise.resolve([path]), locate);
  decode = await decodeOf({ decode }, "full");
  const events = [];
  for (const [index, path] of [...past, ...documents, ...lines].entries()) {
    const isDocument = documents.includes(path);
    const records = isDocument ? [JSON.parse(Deno.readTextFileSync(path))] : recordsOf(path);
    for await (const record of records) {
      const shape = !isDocument && source.shapeFor(depth, state, encode(jsonLines(record)));
      const prepared = shape ? prepare(record, shape) : record;
      if (prepared) decode(prepared, state, (event) => events.push(event), index);
    }
  }
  return events;
}

/** All that each depth has to get right. */
const RESULTS = {
  outline(events) {
    const said = SAID.start();
    for (const event of events) SAID.step(said, event);
    let progress;
    const steps = events.filter(({ type }) => type !== "usage").map((event) => {
      const step = foldProgress(progress, event);
      progress = step.progress;
      return [{ ...event, content: undefined }, step.lines];
    });
    return { said, steps };
  },
  usage(events) {
    const replies = REPLIES.start();
    for (const event of events) REPLIES.step(replies, event);
    return JSON.parse(JSON.stringify(replies));
  },
};

async function sessionsOf(s, source) {
  const root = s.sample(source.kind);
  for (const [path, records] of Object.entries(RARE_RECORDS[source.kind])) {
    s.write(`${root}/${path}`, jsonLines(...records));
  }
  const logs = await source.discover(root, { warn: (warning) => assert(false, warning.message) });
  for (const log of logs.filter((log) => log.subagent)) {
    const events = await eventsOf(log, "usage", (record) => record);
    logs.push(...events.filter(({ type }) => type === "child").map(({ id }) => log.subagent(id)));
  }
  return logs;
}

for (const source of SOURCES.filter(({ shapeFor }) => shapeFor)) {
  for (const depth of ["outline", "usage"]) {
    test(`${source.kind}: the ${depth} shape has every field that is read`, async (s) => {
      const [shapes, read, missing] = [new Set(), new Set<string>(), new Set<string>()];
      for (const found of await sessionsOf(s, source)) {
        const events = await eventsOf(found, depth, (record, shape) => {
          shapes.add(shape);
          return watched(record, (path) => {
            read.add(path);
            if (!isIn(shape, path)) missing.add(path);
          });
        });
        // A fold reads further into what a decoder passes on whole, such as a call's input.
        RESULTS[depth](events);
      }
      const omitted = OMITTED[source.kind][depth]?.split(/\s+/) ?? [];
      const covers = (field, path) => `${path}.`.startsWith(`${field}.`);
      assertEquals({
        "read, but not in the shape": [...missing].filter((path) =>
          !omitted.some((field) => covers(field, path))
        ),
        "listed as omitted, but never missed": omitted.filter((field) => !missing.has(field)),
        "in the shape, but no record makes the decoder read it": [...shapes].flatMap(pathsIn)
          .filter((path) => !read.has(path)),
      }, {
        "read, but not in the shape": [],
        "listed as omitted, but never missed": [],
        "in the shape, but no record makes the decoder read it": [],
      });
    });

    if (!OMITTED[source.kind]?.[depth] && decoderFor(source, depth) === source.decode) continue;
    test(`${source.kind}: what the ${depth} shape omits changes no result`, async (s) => {
      const cut = (record, shape) => {
        const line = encode(jsonLines(record));
        if (decoderFor(source, depth) === source.decode) return project(line, shape)[0];
        let inPlace;
        projectInPlace(line, shape, (given) => inPlace = given);
        return inPlace;
      };
      for (const found of await sessionsOf(s, source)) {
        assertEquals(
          RESULTS[depth](await eventsOf(found, depth, cut)),
          RESULTS[depth](await eventsOf(found, depth, (record) => record, source.decode)),
        );
      }
    });
  }
}
