/** The JavaScript with which each of logbook's plugins begins. `plugin.ts` reads what it sends. */
import type { Extension } from "./settings.ts";

/** The list of words, also as a formatter spreads it over lines. */
const COMMAND = /(?<=^const \[program, \.\.\.args\] = )\[.*?\](?=;?\r?$)/ms;

/** `body` is the tool's own part, which can call the functions here. */
export function pluginFile(tool: string, hook: readonly string[], body: string): Extension {
  const header = `// Written by \`logbook setup ${tool}\`.`;
  const text = `${header} Tells logbook of each session, and passes your replies on.
import { spawn } from "child_process";

const [program, ...args] = ${JSON.stringify(hook)};

/** Runs the hook to its end. It never fails, and never keeps ${tool} from exiting. */
function run(fields, { flags = [], signal, timeout } = {}) {
  return new Promise((done) => {
    const output = { stdout: "", stderr: "" };
    const child = spawn(program, [...args, ...flags], { timeout, windowsHide: true });
    child.on("error", () => done({})).on("close", (code) => {
      signal?.removeEventListener("abort", kill);
      done({ code, ...output });
    });
    const kill = () => child.kill();
    signal?.addEventListener("abort", kill);
    for (const name in output) {
      child[name].setEncoding("utf8").on("data", (text) => output[name] += text).unref?.();
    }
    const payload = { agent: "${tool}", pid: process.pid, ...fields };
    child.stdin.on("error", () => {}).end(JSON.stringify(payload));
    child.unref();
  }).catch(() => ({}));
}

// Reports go out in order, and ${tool} waits for none of them.
let reports = Promise.resolve();
function report(fields) {
  reports = reports.then(() => run(fields, { timeout: 5000 }));
}

const listeners = new Map();

/** Gives \`take\` each prompt that is sent to a session. Calling it again starts no second wait. */
async function takePrompts(session_id, take) {
  if (listeners.has(session_id)) return;
  const listener = new AbortController();
  listeners.set(session_id, listener);
  const options = { flags: ["--next-prompt"], signal: listener.signal };
  // A prompt is passed on while the next is awaited, and in its turn.
  let taken = Promise.resolve();
  while (!listener.signal.aborted) {
    const { code, stderr } = await run({ hook_event_name: "NextPrompt", session_id }, options);
    if (code !== 2 || !stderr) break;
    taken = taken.then(() => take(stderr)).catch(() => {});
  }
  if (listeners.get(session_id) === listener) listeners.delete(session_id);
}

function stopTakingPrompts(session_id) {
  listeners.get(session_id)?.abort();
  listeners.delete(session_id);
}
${body}`;
  return { text, header, command: COMMAND };
}
