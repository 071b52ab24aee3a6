/** The mask of a session: common secrets, and every value that the session shows to be one. */
import { sanitize } from "../../base/text.ts";
import { RunningFold } from "../../store/cache/running_fold.ts";
import { type Entry, logsOf } from "../../store/entry.ts";
import { skip } from "../../store/fold.ts";
import type { Handle } from "../../store/handle.ts";
import type { Store } from "../../store/store.ts";
import { finderOf, noSecrets, type Secrets } from "./known.ts";
import { learnFromSpeech, type Learning, SECRETS } from "./learn.ts";
import { redact } from "./redact.ts";
import { redactJson } from "./redact_json.ts";
import { withRelatives } from "./relatives.ts";

/** Give it a text whole, and cut the result: half a secret is not recognised. */
export interface Mask {
  /** Takes out terminal escapes too, since one in the middle of a secret would hide it. */
  text(text: string): string;
  json(value: unknown): unknown;
}

export const NO_MASK: Mask = { text: (text) => text, json: (value) => value };

/** Call it after reading what is to be masked, so that it knows all that a live session added. */
export async function maskOf(
  handle: Handle,
  reader: SecretReader = new SecretReader(handle.store),
): Promise<Mask> {
  const secrets = noSecrets();
  await reader.read([await handle.refresh()], secrets);
  return maskWith(secrets);
}

/** The mask of a conversation that is in no session. */
export function maskOfMessages(messages: Iterable<{ role: string; text: string }>): Mask {
  const secrets = SECRETS.start();
  for (const { role, text } of messages) learnFromSpeech(secrets, role, text);
  return maskWith(secrets);
}

export function maskWith(secrets: Secrets): Mask {
  const findKnown = finderOf(secrets);
  const maskText = (raw: string): string => {
    const text = sanitize(raw);
    return redact(text, findKnown(text));
  };
  return { text: maskText, json: (value) => redactJson(value, maskText) };
}

/** It keeps its place in each log, so that a server reads only what is new. */
export class SecretReader {
  readonly #folds = new Map<number, RunningFold<Learning>>();

  constructor(readonly store: Store) {}

  /** Adds what these sessions and their relatives show, on any branch. Tells if any was new. */
  async read(entries: readonly Entry[], { values, words }: Secrets): Promise<boolean> {
    const { store } = this;
    const before = values.size + words.size;
    for (const log of (await withRelatives(store, entries)).flatMap(logsOf)) {
      const fold = this.#folds.get(log.key) ?? new RunningFold(SECRETS, store.cache.of(log));
      this.#folds.set(log.key, fold);
      await fold.read(log, (found) => {
        for (const value of found.values) values.add(value);
        for (const [text, inText] of found.words) words.set(text, inText);
      }).catch((error) => skip(store, log, error));
    }
    return values.size + words.size > before;
  }
}
