import { textBlocks } from "../events/content.ts";
import { Tree } from "../events/tree.ts";
import { fold } from "../store/fold.ts";
import type { Store } from "../store/store.ts";
import type { View } from "../store/view.ts";
import type { Logged } from "./overview.ts";
import { previewOf, subjectOf } from "./preview.ts";
import { SUMMARY } from "./summary.ts";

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
  if (summary.foundPreview) return summary.foundPreview.text;
  const tree = await fold(store, PROMPTS, entry.log, { warnings: "unreadable", saveCache: false });
  if (!tree) return "";
  const text = previewOf(tree.branch().find(({ role }) => role === "user")?.content ?? []);
  // Finding it took a reading of the whole log, so the cache keeps it with the summary.
  summary.foundPreview = { text, after: tree.active?.id };
  const reading = store.cache.get(SUMMARY, entry.log);
  if (reading?.state === summary) store.cache.put(SUMMARY, entry.log, reading);
  await store.cache.save();
  return text;
}
