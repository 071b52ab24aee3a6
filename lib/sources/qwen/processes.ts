/** An interactive Qwen Code names its process in `chats/<id>.runtime.json`, which outlives it. */
import { join } from "@std/path";
import { readDocumentSync } from "../../base/disk/documents.ts";
import { filesUnder, type Item, listFolder } from "../../base/disk/folders.ts";
import { asAmount, asText } from "../../base/json.ts";
import { os } from "../../base/platform/mod.ts";
import { formatUtc } from "../../base/time.ts";
import { anyArgument, type Claims, type Program } from "../program.ts";

export const program: Program = {
  name: "qwen",
  headless: anyArgument(
    "auth board channel extensions hooks mcp review sandbox serve sessions update -p",
    "--prompt --acp --experimental-acp",
  ),
  innerScript: /qwen-code\/cli\.js$/,
  claimsIn(root) {
    const projects = listFolder(join(root, "projects"), () => {});
    const files = projects.flatMap(({ path }) => filesUnder(join(path, "chats"), 0, () => {}));
    return Promise.resolve(claimsAmong(files));
  },
};

export function claimsAmong(files: readonly Item[]): Claims {
  const claims: Claims = new Map();
  for (const { path } of files.filter(({ name }) => name.endsWith(".runtime.json"))) {
    try {
      const { pid, session_id, hostname, started_at } = readDocumentSync(path);
      if (hostname !== os.hostname()) continue;
      const process = { pid: asAmount(pid), seen: formatUtc(1000 * asAmount(started_at)) };
      claims.set(asText(session_id), [{ process }]);
    } catch {
      // Without it, the processes in the session's directory decide.
    }
  }
  return claims;
}
