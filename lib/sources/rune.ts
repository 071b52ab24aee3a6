/**
 * rune (khang859/rune) is a coding agent for the terminal. It keeps each session as one JSON
 * document, which it rewrites whole on each save. The document has a tree of message `nodes` under
 * an empty root, and names the active one.
 */
import { join } from "@std/path";
import { filesUnder, type Item, type Warn } from "../base/disk/folders.ts";
import { homeFolder } from "../base/host.ts";
import {
  asAmount,
  asCount,
  asFields,
  asList,
  asText,
  type Fields,
  isTooDeep,
} from "../base/json.ts";
import { toUtc } from "../base/time.ts";
import { hasTokens } from "../events/content.ts";
import { blocksFrom, keyword, media, toolResult, toolUse } from "../events/formats/blocks.ts";
import { type Block, ROLES, type SubagentTask } from "../events/types.ts";
import type { FileSource } from "./decoder.ts";
import { FileLog } from "./file_log.ts";
import type { Emit } from "./source.ts";

export const rune: FileSource<null> = {
  kind: "rune",
  roots: (host) => homeFolder(host, "RUNE_DIR", ".rune"),
  folders: (root) => [join(root, "sessions")],
  discover: (root, context) =>
    documentsIn(root, context.warn).map(({ name, path }) => {
      const id = name.replace(/\.json$/, "");
      return new FileLog(rune, { id, documents: [path], begin: () => ({ state: null }) }, context);
    }),
  decode,
  openingOf,
  restore,
  supersedes: (later, earlier) =>
    openingOf(later) === openingOf(earlier) && !restore(earlier, later),
  belongings: documentsIn,
};

function documentsIn(root: string, warn: Warn): Item[] {
  return filesUnder(join(root, "sessions"), 0, warn).filter(({ name }) => name.endsWith(".json"));
}

function openingOf({ created, root_id }: Fields): string {
  return `${toUtc(created)} ${asText(root_id)}`;
}

/** rune deletes the nodes that it compacts, so those are taken from an earlier version. */
function restore(earlier: Fields, later: Fields): Fields | undefined {
  const before = nodesById(earlier);
  const now = nodesById(later);
  // The earlier order comes first, so that a parent still comes before its children.
  const all = new Map([...before, ...now]);
  if (all.size === now.size) return undefined;
  // A session that has only lost nodes keeps the active node that it had.
  const hasNewNodes = all.size > before.size;
  const { active_id } = hasNewNodes ? later : earlier;
  return { ...later, active_id, nodes: [...all.values()] };
}

function nodesById({ nodes }: Fields): Map<unknown, unknown> {
  return new Map(asList(nodes).map((node) => [asFields(node).id, node]));
}

function decode(session: Fields, _: null, emit: Emit): string | void {
  const time = toUtc(session.created);
  emit({
    type: "details",
    time,
    name: asText(session.name),
    provider: asText(session.provider),
    model: asText(session.model),
    effort: asText(session.effort),
    cwd: asText(session.cwd).trim(),
  });
  if (!Array.isArray(session.nodes)) return 'it has no list of "nodes"';
  // logbook's tree has no node for the root.
  const nodeOf = (id: unknown): string | null => id === session.root_id ? null : asText(id) || null;
  const nodes = session.nodes.map(asFields).filter((node) => node.id !== session.root_id);
  for (const node of nodes) decodeNode(node, nodeOf(node.parent_id), emit);
  emit({ type: "fork", time, node: nodeOf(session.active_id) });

  // The file has its branches depth first, so its last node says nothing of the phase.
  emit({ type: "activity", time: toUtc(session.updated), phase: "open" });
  for (const path of asList(session.files_read).toReversed()) {
    emit({ type: "file_read", time, path: asText(path) });
  }
  const tasks = asList(session.subagents).filter((task) =>
    asText(asFields(task).task_id) && !isTooDeep(task)
  );
  emit({ type: "subagents", time, tasks: tasks as SubagentTask[] });
}

function decodeNode(node: Fields, parent: string | null, emit: Emit): void {
  const id = asText(node.id);
  const time = toUtc(node.created);
  const message = asFields(node.message);
  const role = ROLES.find((role) => role === keyword(message.role));
  if (!role || node.has_message === false) return emit({ type: "link", time, id, parent });
  const { Input, Output, CacheRead } = asFields(node.usage);
  const usage = {
    input: asCount(Input),
    output: asCount(Output),
    cache_read: asCount(CacheRead),
    cache_write: 0,
  };
  emit({
    type: "message",
    time,
    id,
    parent,
    role,
    content: blocksFrom(message.content, readBlock),
    usage: hasTokens(usage) ? usage : undefined,
    duration_ms: asAmount(node.duration_ms),
    compacted_count: asCount(node.compacted_count),
  });
}

function readBlock(block: Fields): Block | undefined {
  switch (block.type) {
    case "tool_use":
      return toolUse(block.id, block.name, block.args);
    case "tool_result":
      return toolResult(block.tool_call_id, asText(block.output), block.is_error);
    case "image":
      return media("image", block.mime_type, block.data);
    case "document":
      return {
        ...media("document", block.mime_type, block.data),
        name: asText(block.name ?? block.path),
        text: asText(block.text),
      };
  }
}
