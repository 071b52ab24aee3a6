/** The screen's only way to the library. A session is named by its origin, source and id. */
import type {
  Logbook,
  Need,
  Node,
  ReachedSession,
  SearchHit,
  Snapshot,
  StatusOptions,
} from "../../mod.ts";
import { formatName } from "../../store/names.ts";

const LAST_NODES = 60;
const MAX_HITS = 200;

/** One revision of one session's plan. */
export interface Revision {
  name: string;
  revision: number;
}

export class Agents {
  readonly #logbook: Logbook;
  readonly #options: StatusOptions;
  /** Finding a session lists its source, which is too slow to do at each key. */
  readonly #found = new Map<string, ReachedSession>();

  constructor(logbook: Logbook, options: StatusOptions) {
    this.#logbook = logbook;
    this.#options = options;
  }

  snapshots(): AsyncGenerator<Snapshot> {
    return this.#logbook.monitor({ ...this.#options, usage: true });
  }

  /** The hits of each session, by its name. */
  async search(words: string): Promise<Map<string, SearchHit[]>> {
    const { cwd, repo } = this.#options;
    const hits = await this.#logbook.search(words, { cwd, repo, words: true, limit: MAX_HITS });
    return Map.groupBy(hits, (hit) => formatName({ ...hit, id: hit.session }));
  }

  async lastNodes(name: string): Promise<Node[]> {
    return (await this.#session(name)).lastNodes(LAST_NODES);
  }

  async planText({ name, revision }: Revision): Promise<string> {
    return (await (await this.#session(name)).plan.read(revision)).content;
  }

  async diff({ name, revision }: Revision): Promise<{ from: number; diff: string }> {
    return (await this.#session(name)).plan.diff(undefined, revision);
  }

  async decide(
    verdict: "approve" | "reject",
    { name, revision }: Revision,
    comment?: string,
  ): Promise<void> {
    await (await this.#session(name)).plan[verdict]({ revision, comment });
  }

  async decideEdited(
    verdict: "approveEdited" | "rejectAnnotated",
    { name, revision }: Revision,
    content: string,
  ): Promise<void> {
    await (await this.#session(name)).plan[verdict](content, revision);
  }

  async answer(name: string, question: Need, text: string): Promise<void> {
    await (await this.#session(name)).answer(text, { id: question.id! });
  }

  /** Whether opening the session takes this terminal, as all but a switch within tmux does. */
  async opensHere(name: string): Promise<boolean> {
    const { command } = await (await this.#session(name)).howToOpen();
    return !command.includes("switch-client");
  }

  async open(name: string): Promise<number> {
    return (await this.#session(name)).open();
  }

  async stop(name: string): Promise<number> {
    return (await this.#session(name)).stop();
  }

  async #session(name: string): Promise<ReachedSession> {
    if (!this.#found.has(name)) this.#found.set(name, await this.#logbook.reach(name, "whole"));
    return this.#found.get(name)!;
  }
}
