/** Claude Code keeps all plans in one folder. Each is named by a slug that its sessions log. */
import { join } from "@std/path";
import { listFolder } from "../../base/disk/folders.ts";
import type { SharedFiles } from "../source.ts";
import { slugOfPlan } from "./dialogs.ts";
import type { State } from "./state.ts";

export const planFiles: SharedFiles = {
  under: (root) =>
    listFolder(join(root, "plans"), () => {}).flatMap(({ name, path, isFolder }) => {
      const slug = slugOfPlan(name);
      return slug && !isFolder ? { name: slug, path } : [];
    }),
  usedBy: (cursor) => (cursor as { decoder: State }).decoder.dialog.slugs,
};
