/** Stand-ins for agents: their processes, logs and claims. */
import { jsonLines, sleep } from "../support/scratch.ts";

export const now = () => new Date().toISOString();

/** A process with an agent's name, which ends with its input. It may hold a file open. */
export async function agent(s, command, { holds = "/dev/null", mode = ">>", cwd = s.cwd } = {}) {
  const script = `exec 3${mode}"$1"; exec -a "$0" bash -c 'echo up; read'`;
  const child = s.start(["-c", script, command, holds], { cwd }, ["bash"]);
  while (!child.stdout) await sleep(5);
  return child;
}

export async function stateOf(s, id, logbook = s.open()) {
  const { phase, alive, pid, needs, guessed } = (await logbook.status({ names: [id] }))[0];
  return { phase, alive, pid, needs, guessed };
}

export const state = (phase, alive, more = {}) => (
  { phase, alive, pid: null, needs: null, guessed: false, ...more }
);

export function piLog(s, id, timestamp = now(), cwd = s.cwd) {
  const message = { role: "user", content: "go" };
  return s.write(
    `.pi/agent/sessions/--project--/2026-01-01T00-00-00-000Z_${id}.jsonl`,
    jsonLines(
      { type: "session", version: 3, id, timestamp, cwd },
      { type: "message", id: "a", parentId: null, timestamp, message },
    ),
  );
}

export function codexLog(s, id, more = {}) {
  const path = s.write(`.codex/sessions/2026/01/01/rollout-2026-01-01T00-00-00-${id}.jsonl`, "");
  const add = (type, payload) => s.add(path, jsonLines({ timestamp: now(), type, payload }));
  const event = (type, more = {}) => add("event_msg", { type, ...more });
  const prompt = () => {
    event("task_started");
    event("item_completed", {
      item: { type: "UserMessage", content: [{ type: "text", text: "go" }] },
    });
  };
  add("session_meta", { id, cwd: s.cwd, ...more });
  s.write(`.codex/thread-writer-locks/${id}.lock`, "");
  prompt();
  return { path, event, prompt };
}

export function claudeClaim(s, { pid }, sessionId, more = {}) {
  const claim = { pid, sessionId, startedAt: Date.now(), statusUpdatedAt: Date.now(), ...more };
  return s.write(`.claude/sessions/${pid}.json`, JSON.stringify(claim));
}
