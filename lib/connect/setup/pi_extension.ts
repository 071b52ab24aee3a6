import { parse } from "jsonc-parser";
import { type OwnCall, ownCall, renewed } from "./own_command.ts";
import type { Target } from "./types.ts";

const HEADER = "// Written by `logbook setup pi`.";
/** The list of words, also as a formatter spreads it over lines. */
const COMMAND = /(?<=^const \[program, \.\.\.args\] = )\[.*?\](?=;?\r?$)/ms;

/** pi has no hooks, and keeps no record of its process. This extension tells `logbook hook`. */
export function piExtension(hook: readonly string[]): string {
  return `${HEADER} Tells logbook which process has a session, and what it asks.
import { spawn } from "child_process";

const [program, ...args] = ${JSON.stringify(hook)};

export default function (pi) {
  // Reports go out in order, and pi waits for none of them.
  let queue = Promise.resolve();
  const report = (hook_event_name, context, question) => {
    const session_id = context.sessionManager.getSessionId();
    const payload = { agent: "pi", hook_event_name, session_id, pid: process.pid, question };
    queue = queue.then(() =>
      new Promise((done) => {
        const child = spawn(program, args, { stdio: ["pipe", "ignore", "ignore"], timeout: 5000 });
        child.on("error", done).on("close", done);
        child.stdin.on("error", () => {}).end(JSON.stringify(payload));
      })
    ).catch(() => {});
  };
  pi.on("session_start", (_, context) => report("SessionStart", context));
  pi.on("ui_prompt_start", ({ title }, context) => report("DialogStart", context, title || "input needed"));
  pi.on("ui_prompt_end", (_, context) => report("DialogEnd", context));
  pi.on("session_shutdown", ({ reason }, context) => {
    // After a quit, the end of the process says it all.
    if (reason !== "quit") report("SessionEnd", context);
  });
}
`;
}

export function callInExtension(text: string, target: Target): OwnCall | undefined {
  const call = ownCall(parse(COMMAND.exec(text)?.[0] ?? ""), target);
  return call?.name === "hook" ? call : undefined;
}

/** Whether a file is logbook's extension, and not another of the same name. */
export function isOwnExtension(text: string, target: Target): boolean {
  return text.includes(HEADER) || callInExtension(text, target) !== undefined;
}

/** The extension with today's program and store, and with whatever the person has changed in it. */
export function renewedExtension(text: string, target: Target): string | undefined {
  const call = callInExtension(text, target);
  return call && text.replace(COMMAND, () => JSON.stringify(renewed(call, target)));
}
