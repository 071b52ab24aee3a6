/** opencode has no hooks, and keeps no record of its process or of a request for permission. */
export const PLUGIN = `
import { execFile } from "child_process";

const command = process.argv.find((word) => ["run", "serve", "web", "acp"].includes(word));
const isTerminal = /tui.worker/.test(process.argv[1]) ||
  process.argv.some((word) => ["--mini", "--interactive", "-i"].includes(word));
// It shows no dialog, and exits after one turn.
const isOneTurn = command === "run" && !isTerminal;
// A server has other clients, so logbook must not stop it.
const shared = !isOneTurn && !isTerminal;
// opencode does not say which session is on screen, so those prompted last count as in use.
const MAX_IN_USE = shared ? 8 : 1;

/** By id, and the one that was prompted last comes last. */
const sessions = new Map();
let goesOnAfterRejection = false;

function sessionOf(id) {
  if (!sessions.has(id)) sessions.set(id, { id, dialogs: new Map(), calls: new Map() });
  return sessions.get(id);
}

function reportState({ id, dialogs, isClaimed }) {
  const [{ request, call } = {}] = dialogs.values();
  const hook_event_name = isClaimed ? "SessionState" : "SessionEnd";
  report({ hook_event_name, session_id: id, shared, request, call });
}

function release(session) {
  sessions.delete(session.id);
  stopTakingPrompts(session.id);
  closeDialogs(session);
  if (session.isClaimed) reportState(Object.assign(session, { isClaimed: false }));
  for (const other of sessions.values()) if (other.parent === session.id) release(other);
}

function isAtWork({ id, isBusy }) {
  return isBusy || [...sessions.values()].some((other) => other.parent === id && isAtWork(other));
}

function claim(client, session) {
  reportState(Object.assign(session, { client, isClaimed: true }));
  if (!session.parent && !isOneTurn) takePrompts(session.id, (text) => send(session, { text }));
}

/** No event tells of a session that opencode began with, and this thread lacks its arguments. */
async function claimResumed(client) {
  const line = await new Promise((done) =>
    execFile("ps", ["-ww", "-o", "args=", "-p", String(process.pid)], (_, text) => done(text))
  );
  if (/ --(fork|prompt)/.test(line)) return;
  let id = / (?:-s|--session)[ =](\\w+)/.exec(line)?.[1];
  if (!id && / (-c|--continue)\\s/.test(line)) {
    const own = (await client.session.list()).data.filter(({ parentID }) => !parentID);
    id = own.sort((a, b) => b.time.updated - a.time.updated)[0].id;
  }
  if (!id) return;
  const { data: messages } = await client.session.messages({ path: { id } });
  const prompt = messages.findLast(({ info }) => info.role === "user")?.info;
  if (sessions.size === 0) claim(client, Object.assign(sessionOf(id), { prompt }));
}

function startTurn(client, session) {
  const { wasSent, parent } = session;
  // It is claimed at each turn, since another opencode may have had it meanwhile.
  claim(client, Object.assign(session, { isBusy: true, wasSent: false }));
  // A prompt from logbook does not change what is on screen.
  if (wasSent || parent) return;
  sessions.delete(session.id);
  sessions.set(session.id, session);
  const inUse = [...sessions.values()].filter(({ isClaimed, parent }) => isClaimed && !parent);
  for (const older of inUse.slice(0, -MAX_IN_USE)) if (!isAtWork(older)) release(older);
}

function endTurn(session) {
  const { unheard, parent } = session;
  Object.assign(session, { isBusy: false, unheard: undefined });
  session.calls.clear();
  // No event tells of a dialog that an interruption has closed.
  closeDialogs(session);
  if (unheard) return send(sessions.get(parent) ?? session, { text: unheard, synthetic: true });
}

/** Without these fields, opencode would go back to its default agent, and so leave plan mode. */
async function send(session, part) {
  const { id, client, prompt: { agent, model, variant = model?.variant } = {} } = session;
  session.wasSent = !session.isBusy;
  const body = { agent, model, variant, parts: [{ type: "text", ...part }] };
  const { error } = await client.session.promptAsync({ path: { id }, body });
  if (!error) return;
  const toast = { title: "A prompt from logbook failed", message: part.text, variant: "error" };
  await client.tui.showToast({ body: toast });
}

async function askPermission(session, request) {
  const { id, dialogs, calls, client } = session;
  const dialog = { request, call: calls.get(request.tool?.callID), wait: new AbortController() };
  const { signal } = dialog.wait;
  dialogs.set(request.id, dialog);
  // The hook reports this dialog as it starts, so it keeps its place among the reports.
  await reports;
  const asked = { hook_event_name: "PermissionAsked", session_id: id, request, call: dialog.call };
  const { code, stdout } = signal.aborted ? {} : await run({ ...asked, shared }, { signal });
  dialog.wait = undefined;
  if (signal.aborted) return reportState(session);
  const { behavior, message } = code === 0 && JSON.parse(stdout).hookSpecificOutput.decision;
  if (behavior !== "allow" && behavior !== "deny") return;

  // A rejection takes the session's other requests with it, and opencode then ends the turn before
  // the model has read the reason.
  const hasOthers = [...dialogs.values()].some((one) => one !== dialog && one.request.permission);
  if (behavior === "deny" && hasOthers && !goesOnAfterRejection) {
    session.unheard = message + "\\nThe other calls that waited were rejected with it, undecided.";
  }
  const body = behavior === "allow" ? { reply: "once" } : { reply: "reject", message };
  // The client's own method for this takes no message.
  const url = "/permission/" + encodeURIComponent(request.id) + "/reply";
  const headers = { "Content-Type": "application/json" };
  const { error } = await client._client.post({ url, body, headers });
  if (error) session.unheard = undefined;
}

function closeDialogs(session, ids = [...session.dialogs.keys()]) {
  for (const id of ids) {
    const dialog = session.dialogs.get(id);
    session.dialogs.delete(id);
    // A hook that still runs is reported on once it has ended.
    if (dialog?.wait) dialog.wait.abort();
    else if (dialog) reportState(session);
  }
}

async function onEvent(client, { type, properties: about }) {
  if (type === "session.created" || type === "session.updated") {
    sessionOf(about.info.id).parent = about.info.parentID;
  } else if (type === "session.deleted") {
    release(sessionOf(about.info.id));
  } else if (type === "message.updated" && about.info.role === "user") {
    const session = sessionOf(about.info.sessionID);
    const isEarlier = about.info.time.created < session.prompt?.time.created;
    if (!isEarlier) session.prompt = about.info;
  } else if (type === "session.status") {
    const session = sessionOf(about.sessionID);
    if (about.status.type === "idle") await endTurn(session);
    else if (!session.isBusy) startTurn(client, session);
  } else if (type === "permission.asked" && !isOneTurn) {
    await askPermission(sessionOf(about.sessionID), about);
  } else if (type === "question.asked" && !isOneTurn) {
    const session = sessionOf(about.sessionID);
    session.dialogs.set(about.id, { request: about });
    reportState(session);
  } else if (/^(permission|question)\\.(replied|rejected)$/.test(type)) {
    closeDialogs(sessionOf(about.sessionID), [about.requestID]);
  }
}

async function server({ client }) {
  if (isTerminal && sessions.size === 0) claimResumed(client).catch(() => {});
  return {
    config: async ({ experimental }) => {
      goesOnAfterRejection = !!experimental?.continue_loop_on_deny;
    },
    event: async ({ event }) => void onEvent(client, event).catch(() => {}),
    "tool.execute.before": async ({ tool, sessionID, callID }, { args: input }) => {
      const { calls } = sessionOf(sessionID);
      // Some models use an id twice, and a request could then be for either call.
      calls.set(callID, calls.has(callID) ? undefined : { tool, input });
    },
    "tool.execute.after": async ({ sessionID, callID }) => {
      const { calls } = sessionOf(sessionID);
      if (calls.get(callID)) calls.delete(callID);
    },
    dispose: async () => {
      for (const session of sessions.values()) if (session.client === client) closeDialogs(session);
    },
  };
}

// opencode 2 has other events, and takes a plugin without "setup" for a broken one.
export default { id: "logbook", server, setup() {} };
`;
