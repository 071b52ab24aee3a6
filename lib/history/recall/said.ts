/** The cached fold of what was said in a log: prompts, replies and plans, and no tool output. */
import { spokenText } from "../../events/content.ts";
import type { Event } from "../../events/types.ts";
import type { View } from "../../store/view.ts";
import { asideIn, isCopiedReply } from "../searched.ts";

export interface Passage {
  node: string | null;
  time: string;
  text: string;
}

export interface Said {
  passages: Passage[];
  /** How many passages, from the first on, the log marks as copied from another session. */
  inherited: number;
  /** Some of its replies say that another session made them. */
  hasCopies: boolean;
  began: string;
  name?: string;
  cwd?: string;
  parent?: string;
  /** The node of the latest reply, which may go on over several events. */
  reply: string | null;
}

export const SAID: View<Said> = {
  name: "said",
  depth: "outline",
  start: () => ({ passages: [], inherited: 0, hasCopies: false, began: "", reply: null }),
  step,
};

/** All that can match. The last is the session's name and folder, which no message need mention. */
export function passagesOf({ passages, name, cwd = "" }: Said): Passage[] {
  const text = [name, cwd.split(/[\\/]/).findLast(Boolean)].filter(Boolean).join(", in ");
  return [...passages, { node: null, time: passages.at(-1)?.time ?? "", text }];
}

function step(said: Said, event: Event): void {
  const add = (node: string | null, text: string): void => {
    if (text) said.passages.push({ node, time: event.time, text });
  };
  said.began ||= event.time;
  switch (event.type) {
    case "session":
    case "details":
      said.name = event.name ?? said.name;
      said.cwd = event.cwd ?? said.cwd;
      said.parent = event.parent ?? said.parent;
      break;
    case "inherited":
      said.inherited = said.passages.length;
      said.began = event.time;
      break;
    case "usage":
      said.hasCopies ||= isCopiedReply(event);
      break;
    case "message":
      if (event.role === "user") add(event.id, spokenText(event.content));
      if (event.role !== "assistant") break;
      said.reply = (event.continues && said.reply) || event.id;
      add(said.reply, spokenText(event.content));
      break;
    case "compaction":
      add(event.id, event.summary);
      break;
    default:
      add(event.mirrored ? said.reply : null, asideIn(event)?.text ?? "");
  }
}
