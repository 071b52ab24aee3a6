/** A session on another machine: finding it, and acting on it there. */
import { InputError, LogbookError } from "../../base/errors.ts";
import { isChosenId } from "../../base/ids.ts";
import { checkOptions } from "../../base/options.ts";
import { quote } from "../../base/text.ts";
import type { Format } from "../../events/formats/names.ts";
import type { NativeRequests } from "../../events/formats/types.ts";
import { APPROVE_OPTIONS, VERDICT_OPTIONS } from "../../plans/plan.ts";
import { ANSWER_OPTIONS } from "../../plans/questions.ts";
import { checkAcceptEdits } from "../../plans/review.ts";
import {
  insideAgent,
  refuseInsideAgent,
  signOfAgent,
} from "../../progress/presence/inside_agent.ts";
import { OWN } from "../../sources/logbook.ts";
import { keyOf } from "../../store/entry.ts";
import { formatName, type Precision } from "../../store/names.ts";
import { LOCAL } from "../../store/places.ts";
import { childEnvironment } from "../environment.ts";
import type { Destination, OpenOptions } from "../open/open.ts";
import { OPEN_OPTIONS } from "../open/options.ts";
import { openWindow } from "../open/window.ts";
import type { ReadOptions } from "../../transcripts/turns.ts";
import { type ArgsOf, type CallName, countArg, type ItemOf } from "./calls.ts";
import { eachSessionOnce } from "./copies.ts";
import { Link } from "./link.ts";
import type { SessionKey } from "./machine.ts";
import { splitMachine } from "./names.ts";
import type { Round } from "./round.ts";
import { spawnSsh, terminalCommand } from "./ssh.ts";
import type { ReachedSession } from "./types.ts";

/** What means the same to every shell, so that it needs no quotes. */
const PLAIN_WORD = /^[\p{L}\p{N}_+:,./-]+$/u;

/** The session that a name means on another machine, if any has one. */
export async function findSession(
  round: Round,
  name: string,
  precision: Precision,
): Promise<ReachedSession | undefined> {
  const split = splitMachine(round, name);
  if (split) {
    const found = await split.machine.one("find", { name: split.name, precision });
    return sessionOn(split.machine, found);
  }
  if (name === "." || name.includes("/")) return undefined;

  let ambiguity: LogbookError | undefined;
  const lists = await round.ask(async (machine, signal) => {
    if (!(machine instanceof Link)) return []; // The caller has looked here.
    try {
      const found = await machine.labeled("find", { name, precision }, signal);
      return found.map((session) => ({ ...session, machine }));
    } catch (error) {
      if (!(error instanceof LogbookError)) throw error;
      if (error.code === "ambiguous_id") ambiguity = error;
      else if (error.code !== "session_not_found") throw error;
      return [];
    }
  }, []);
  const all = await eachSessionOnce(round, lists);
  const whole = all.filter((session) => name === session.id || name === keyOf(session));
  if (ambiguity && whole.length === 0) throw ambiguity;
  const matches = whole.length > 0 ? whole : all;
  if (matches.length === 0) return undefined;
  if (matches.length === 1) return sessionOn(matches[0].machine, matches[0]);
  const names = matches.map(({ origin, id }) => formatName({ origin, id }));
  throw new InputError(
    `Cannot find session ${quote(name)}: it matches ${matches.length} sessions ` +
      `(${names.join(", ")}), so name its origin as one of these does`,
    { code: "ambiguous_id" },
  );
}

function sessionOn(machine: Link, { id, source }: SessionKey): ReachedSession {
  const session = keyOf({ id, source });
  const nodes = (last?: number) => machine.all("nodes", { session, last }, { patient: true });
  const tree = () => machine.all("tree", { session }, { patient: true });
  return {
    id,
    origin: machine.name,
    source,
    info: async () => ({ ...machine.label(await machine.one("info", { session })), resume: null }),
    changes: () => machine.one("changes", { session }),
    nodes: () => nodes(),
    lazyNodes: () => nodes(),
    lastNodes: (count) => nodes(countArg(count)),
    tree,
    lazyTree: tree,
    async read(options: ReadOptions = {}) {
      checkOptions("read", options, ["at"]);
      const { conversationOf, treeOfListed } = await import("../../transcripts/turns.ts");
      const listed = treeOfListed(await tree());
      let { at } = options;
      // A hit may name a node by another of its ids, which only that machine knows.
      if (at && !listed.find(at)) at = await machine.one("node_id", { session, at });
      return conversationOf(listed, { at });
    },
    as: <F extends Format>(format: F) => ({
      async request(options = {}) {
        checkOptions("request", options, ["at"]);
        const { at } = options;
        return await machine.one("request", { session, format, at }) as NativeRequests[F];
      },
    }),
    async answer(text, options = {}) {
      checkOptions("answer", options, ANSWER_OPTIONS);
      if (options.id !== undefined) await refuseIfPermission(machine, session, options.id);
      return await change(machine, "answer", { session, text, question: options.id });
    },
    async send(text, options = {}) {
      checkOptions("send", options, ["key"]);
      if (source !== OWN) {
        await refuseInsideAgent(machine.store, "give another tool's agent a prompt");
      }
      return await change(machine, "send", { session, text, key: options.key });
    },
    async dismiss() {
      await change(machine, "dismiss", { session });
    },
    stop: () => change(machine, "stop", { session }),
    howToOpen: (options = {}) => howToOpen(machine, session, options),
    open: (options = {}) => open(machine, session, options),
    plan: {
      read: (revision) => machine.one("plan_read", { session, revision }),
      diff: (from, to) => machine.one("plan_diff", { session, from, to }),
      async approve(options = {}) {
        checkOptions("approve", options, APPROVE_OPTIONS);
        // The far side cannot see that an agent on this one asks.
        await checkAcceptEdits(machine.store, options.acceptEdits);
        // An older logbook refuses an argument that it does not know, even if that is false.
        const acceptEdits = options.acceptEdits || undefined;
        return await change(machine, "plan_approve", { session, ...options, acceptEdits });
      },
      async reject(options = {}) {
        checkOptions("reject", options, VERDICT_OPTIONS);
        return await change(machine, "plan_reject", { session, ...options });
      },
      approveEdited: (content, revision) =>
        change(machine, "plan_approve_edited", { session, content, revision }),
      rejectAnnotated: (content, revision) =>
        change(machine, "plan_reject_annotated", { session, content, revision }),
    },
  };
}

/** The far side cannot tell who asks, so an agent here is stopped here. It may answer a question. */
async function refuseIfPermission(machine: Link, session: string, id: string): Promise<void> {
  const sign = await signOfAgent(machine.store);
  if (!sign) return;
  const item = (await machine.all("inbox", {}))
    .find((item) => item.id === id && keyOf({ ...item, id: item.session }) === session);
  if (item ? item.tool : !isChosenId(id)) throw insideAgent("decide on a permission", sign);
}

/** A change is never sent twice, since a connection can break after it has been made. */
async function change<Name extends CallName>(
  machine: Link,
  call: Name,
  args: ArgsOf<Name>,
): Promise<ItemOf<Name>> {
  try {
    return await machine.one(call, args);
  } catch (cause) {
    if (!(cause instanceof LogbookError) || cause.code !== "unreachable") throw cause;
    const message = `${cause.message}. It may have been done all the same, so look first`;
    throw new LogbookError(message, { code: cause.code, subject: cause.subject, cause });
  }
}

/** The far side says whether it can be opened. The command is made here, of plain words alone. */
async function howToOpen(
  machine: Link,
  session: string,
  options: OpenOptions,
): Promise<Destination> {
  checkOptions("open", options, OPEN_OPTIONS);
  const { with: tool, cwd, force } = options;
  const words = ["open", session];
  if (tool !== undefined) words.push("--with", tool);
  if (cwd !== undefined) words.push("--cwd", cwd);
  if (force) words.push("--force");
  words.push("--origin", LOCAL);
  const unsafe = words.find((word) => !PLAIN_WORD.test(word));
  if (unsafe !== undefined) {
    throw new InputError(
      `Cannot pass ${quote(unsafe)} to ${machine.name}: its shell would read it, ` +
        "so log in and open the session there",
    );
  }
  const found = await machine.one("how_to_open", { session, with: tool, cwd, force });
  const command = terminalCommand(machine.origin, words);
  return { ...found, cwd: null, env: {}, command, restore: [] };
}

async function open(machine: Link, session: string, options: OpenOptions): Promise<number> {
  const { command } = await howToOpen(machine, session, options);
  const { env, cwd } = machine.store;
  if (options.window && env.TMUX) {
    await openWindow(command, cwd, childEnvironment(env, {}));
    return 0;
  }
  const child = await spawnSsh(machine.origin, command.slice(1), env, "inherit");
  options.onStart?.((signal) => child.kill(signal));
  return (await child.status).code;
}
