/** One file holds a session and all its subagents. Each is a log that reads its own records. */
import type { FileSource } from "../decoder.ts";
import { FileLog } from "../file_log.ts";
import type { Claim } from "../program.ts";
import type { Discovery, Log, Sink, Stop } from "../source.ts";
import { begin, type State } from "./state.ts";
import type { Workspace } from "./workspace.ts";

interface Session extends Workspace {
  id: string;
  path: string;
  folder?: string;
  claims?: Claim[];
}

export class SessionLog extends FileLog<State> {
  constructor(source: FileSource<State>, readonly session: Session, context: Discovery) {
    const { id, path, folder, cwd, name, title, claims } = session;
    super(source, {
      id,
      lines: [path],
      variant: cwd,
      folders: () => folder ? [folder] : [],
      facts: { details: { name, title }, claims },
      begin: () => begin(id, "", cwd),
    }, context);
  }

  subagent(id: string): Log {
    return new SubagentLog(this, id);
  }
}

class SubagentLog extends FileLog<State> {
  readonly within: string;

  constructor({ source, session, context }: SessionLog, id: string) {
    const { path, cwd, claims } = session;
    super(source, {
      id,
      lines: [path],
      variant: `${id} ${cwd}`,
      facts: { claims },
      begin: () => begin(session.id, id, cwd),
    }, context);
    this.within = session.id;
  }

  override get files(): readonly string[] {
    return [];
  }

  /** The file's damage is the parent's to report, once. */
  override async read(cursor: unknown, sink: Sink): Promise<Stop | undefined> {
    const stop = await super.read(cursor, { ...sink, damage() {} });
    return stop && { ...stop, heldBack: undefined };
  }
}
