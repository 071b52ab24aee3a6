/**
 * A manifest names the process that began its session. That may be a terminal's own, or else the
 * hub or an editor, which run many. A resume leaves the old process id in place.
 */
import { readDocumentSync } from "../../base/disk/documents.ts";
import { modifiedAt } from "../../base/disk/read.ts";
import { attempt } from "../../base/errors.ts";
import { asAmount, asFields } from "../../base/json.ts";
import { formatUtc, toUtc } from "../../base/time.ts";
import { anyArgument, type Claim, type Program } from "../program.ts";
import type { Facts } from "../source.ts";

export const program: Program = {
  name: "cline",
  headless: anyArgument(
    "auth config connect doctor history hook hub mcp plugin schedule update version --acp",
    "--json",
  ),
  // npm's script starts the real program under this name.
  innerScript: /[\\/]bin[\\/]\.cline$/,
  daemon: /--cline-hub-daemon\b/,
};

const UNDER_WAY: readonly unknown[] = ["idle", "running", "pending"];

/** The manifest is read only if a command asks for the claims. */
export function factsOf(manifest: string | undefined, agent: "lead" | "subagent"): Facts {
  let read: { claims?: Claim[] } | undefined;
  return {
    get claims() {
      // A manifest that cannot be read is reported when its log is.
      read ??= { claims: manifest ? attempt(() => claimsIn(manifest, agent)) : undefined };
      return read.claims;
    },
  };
}

function claimsIn(manifest: string, agent: "lead" | "subagent"): Claim[] | undefined {
  const { pid, status, source, started_at, metadata } = readDocumentSync(manifest);
  if (!UNDER_WAY.includes(status)) return undefined;
  const claim: Claim = {
    process: { pid: asAmount(pid), seen: toUtc(started_at) },
    // The hub notes in the metadata which program asked it for the session.
    shared: source !== "cli" || asFields(metadata).source !== undefined,
    command: source === "cli" ? /cline/ : undefined,
  };
  if (status === "pending" && agent === "lead") {
    const since = formatUtc(modifiedAt(manifest));
    claim.doing = { phase: "waiting", since, waitingFor: "permission prompt" };
  }
  return [claim];
}
