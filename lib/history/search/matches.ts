/** Finds the messages of one log that hold every term. */
import type { Warn } from "../../base/disk/folders.ts";
import { MAX_NEEDLE_BYTES } from "../../base/disk/kernel.ts";
import { MIB } from "../../base/limits.ts";
import { readableText } from "../../events/content.ts";
import type { Event, Role } from "../../events/types.ts";
import type { Log } from "../../sources/source.ts";
import { damageIn, readOn } from "../../store/reading.ts";
import type { View } from "../../store/view.ts";
import { asideIn, isCopiedReply } from "../searched.ts";
import type { Term } from "./pattern.ts";
import { type Snippet, snippetOf } from "./snippet.ts";

/** What to look for. `mask` rewrites a text before it can match or show. */
export interface Query {
  terms: readonly Term[];
  mask?: (text: string) => string;
}

export interface Match extends Snippet {
  node: string | null;
  role: Role;
  time: string;
  /** It is in history that the log marks as copied from another session. */
  inherited: boolean;
}

export interface Matches {
  found: Match[];
  /** The session that this one is a clone of, as `source:id`. */
  clonedFrom?: string;
  /** Some of its replies say that another session made them. */
  hasCopies: boolean;
}

/** What is known so far of a message that may match. It may be spread over several events. */
interface Candidate {
  node: string | null;
  role: Role;
  isPlan: boolean;
  /** Its place among the log's messages. */
  index: number;
  /** The terms that it is known to hold, and the first match of any of them. */
  holds?: Set<Term>;
  first?: Snippet & { time: string };
}

interface State extends Omit<Matches, "found"> {
  messages: number;
  /** How many messages, from the first on, were copied from another session. */
  inherited: number;
  latestReply?: Candidate;
  /** Texts are matched in batches, since a call to a term may go to a worker. */
  unmatched: { message: Candidate; text: string; time: string }[];
  found: Candidate[];
}

const BATCH_BYTES = MIB;

/** Looks for the terms in a log's raw bytes, which rules most logs out without decoding them. */
export async function mayHaveMatches(
  log: Log,
  { terms }: Query,
  onRead: (bytes: number) => void,
): Promise<boolean> {
  let unseen = terms.flatMap(({ mayMatch }) => mayMatch ?? []);
  if (unseen.length === 0) return true;
  const seamBuffer = new Uint8Array(2 * MAX_NEEDLE_BYTES);
  for (const text of log.rawText()) {
    // A match can lie across two pieces, so the seam joins the end of one to the start of the next.
    let carried = 0;
    for await (const bytes of text) {
      const start = bytes.subarray(0, MAX_NEEDLE_BYTES);
      seamBuffer.set(start, carried);
      const seam = seamBuffer.subarray(0, carried + start.length);
      unseen = unseen.filter((mayMatch) => !mayMatch(seam) && !mayMatch(bytes));
      if (unseen.length === 0) return true;
      const end = (bytes.length > start.length ? bytes : seam).subarray(-MAX_NEEDLE_BYTES);
      seamBuffer.set(end);
      carried = end.length;
      onRead(bytes.length);
    }
  }
  return false;
}

/** Gives nothing if the log is gone. */
export async function matchesIn(
  log: Log,
  query: Query,
  { onRead, warn }: { onRead: (bytes: number) => void; warn: Warn },
): Promise<Matches | undefined> {
  let state = emptyState();
  const view: View<State> = {
    depth: "outline",
    start() {
      state = emptyState();
      return state;
    },
    step,
  };
  // A reader may take an error from matching for damage to its file, and go on. The chain of
  // promises keeps that error, so that the last call below throws it again.
  let matching = Promise.resolve();
  const matchNewTexts = (): Promise<void> => {
    matching = matching.then(() => matchTexts(state, query));
    return matching;
  };
  let unmatchedBytes = 0;
  const reading = await readOn(log, view, undefined, {
    whole: (lines) => query.terms.some(({ mayMatch }) => mayMatch?.(lines) ?? true),
    onRead(bytes) {
      onRead(bytes);
      unmatchedBytes += bytes;
      if (unmatchedBytes < BATCH_BYTES) return;
      unmatchedBytes = 0;
      return matchNewTexts();
    },
  });
  if (!reading) return undefined;
  await matchNewTexts();
  for (const warning of damageIn(reading)) {
    warn(state.found.length > 0 ? warning : { ...warning, incidental: true });
  }
  const { inherited, clonedFrom, hasCopies } = state;
  const found = state.found.map(({ node, role, index, first }) => {
    return { node, role, ...first!, inherited: index < inherited };
  });
  return { found, clonedFrom, hasCopies };
}

function emptyState(): State {
  return { messages: 0, inherited: 0, unmatched: [], found: [], hasCopies: false };
}

function step(state: State, event: Event): void {
  if (event.type === "inherited") state.inherited = state.messages;
  if (event.type === "session") state.clonedFrom = event.cloned_from;
  state.hasCopies ||= isCopiedReply(event);
  const said = saidIn(event);
  if (!said) return;
  const { node, role, texts } = said;
  const isReply = event.type === "message" && role === "assistant";
  let message = isReply && event.continues ? state.latestReply : undefined;
  if (!message) {
    message = { node, role, isPlan: event.type === "plan", index: state.messages };
    state.messages++;
  }
  if (isReply) state.latestReply = message;
  for (const text of texts) state.unmatched.push({ message, text, time: event.time });
}

function saidIn(event: Event): { node: string | null; role: Role; texts: string[] } | undefined {
  if (event.type === "message") {
    return { node: event.id, role: event.role, texts: event.content.map(readableText) };
  }
  if (event.type === "compaction") {
    return { node: event.id, role: "assistant", texts: [event.summary] };
  }
  // What is mirrored is found in the call that it came from.
  const aside = event.mirrored ? undefined : asideIn(event);
  return aside && { node: null, role: aside.role, texts: [aside.text] };
}

async function matchTexts(state: State, { terms, mask }: Query): Promise<void> {
  const findAll = (texts: string[]) => Promise.all(terms.map((term) => term.find(texts)));
  let parts = state.unmatched.splice(0);
  if (parts.length === 0) return;
  let ranges = await findAll(parts.map(({ text }) => text));
  if (mask) {
    // Masking is slow, so it is kept to the texts that match without it.
    parts = parts.filter((_, at) => ranges.some((ofTerm) => ofTerm[at]))
      .map((part) => ({ ...part, text: mask(part.text) }));
    ranges = await findAll(parts.map(({ text }) => text));
  }
  parts.forEach(({ message, text, time }, at) => {
    const inText = ranges.map((ofTerm) => ofTerm[at]);
    const [earliest] = inText.filter((range) => range !== undefined).sort((a, b) => a[0] - b[0]);
    if (!earliest || message.holds?.size === terms.length) return;
    const held = terms.filter((_, index) => inText[index]);
    message.holds = new Set([...message.holds ?? [], ...held]);
    message.first ??= { time, ...snippetOf(text, earliest) };
    if (message.holds.size === terms.length && !isRepeat(message, state.found)) {
      state.found.push(message);
    }
  });
}

/** The revisions of a plan mostly repeat each other. */
function isRepeat({ isPlan, first, node }: Candidate, found: readonly Candidate[]): boolean {
  if (isPlan) return found.some((other) => other.first!.snippet === first!.snippet);
  return node !== null && found.at(-1)?.node === node;
}
