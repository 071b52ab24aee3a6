import { textBlocks } from "../events/content.ts";
import { Tree } from "../events/tree.ts";
import { fold } from "../store/fold.ts";
import type { Store } from "../store/store.ts";
import type { View } from "../store/view.ts";
import type { Logged } from "./overview.ts";
import { previewOf, subjectOf } from "./preview.ts";

/** The tree with nothing in its nodes but the starts of prompts. */
const PROMPTS: View<Tree> = {
  depth: "outline",
  start: () => new Tree(),
  step(tree, event) {
    if (event.type !== "message") {
      tree.add(event);
      return;
    }
    const content = textBlocks(event.role === "user" ? previewOf(event.content) : "");
    tree.add({ ...event, content });
  },
};

const previews = new WeakMap<Logged["summary"], { events: number; text: string }>();

/** What a session is called wherever it is shown. */
export async function titleOf(store: Store, overview: Logged): Promise<string> {
  return nameOf(overview) || await previewFor(store, overview);
}

/** The name that a person gave a session, or else the one that its tool made up. */
export function nameOf({ details }: Logged): string {
  return details.name || subjectOf(details.title ?? "");
}

/** The first prompt on the active branch. */
export async function previewFor(store: Store, { entry, summary }: Logged): Promise<string> {
  if (summary.preview !== null || !entry.log) return summary.preview ?? "";
  const known = previews.get(summary);
  if (known?.events === summary.events) return known.text;
  const tree = await fold(store, PROMPTS, entry.log, { warnings: "unreadable" });
  const text = previewOf(tree?.branch().find(({ role }) => role === "user")?.content ?? []);
  previews.set(summary, { events: summary.events, text });
  return text;
}
