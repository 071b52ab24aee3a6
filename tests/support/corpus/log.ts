/** The lines of one log file, each in Claude Code's envelope. */
import { dirname } from "@std/path";

export type Json = Record<string, unknown>;
export type Stamp = { uuid: string; timestamp: string };

export interface Envelope {
  cwd: string;
  sessionId: string;
  version: string;
  gitBranch: string;
  slug: string;
  /** Only in a subagent's log. */
  agentId?: string;
}

/** Up to 2.1.4x the envelope comes before the message. Later versions put it last. */
export const VERSIONS = { early: "2.1.42", late: "2.1.96" };

const encoder = new TextEncoder();

export class Log {
  bytes = 0;
  /** The line that the next one follows. */
  leaf: string | null = null;
  private readonly lines: Uint8Array[] = [];

  constructor(readonly envelope: Envelope) {}

  get isLate(): boolean {
    return this.envelope.version === VERSIONS.late;
  }

  /** Adds a record as the child of the leaf. */
  chain(body: Json & Stamp): void {
    const link = { parentUuid: this.leaf, isSidechain: this.envelope.agentId !== undefined };
    this.add(
      this.isLate
        ? { ...link, ...body, userType: "external", entrypoint: "cli", ...this.envelope }
        : { ...link, userType: "external", ...this.envelope, ...body },
    );
    this.leaf = body.uuid;
  }

  /** Adds a record that stands outside the conversation. */
  add(record: Json): void {
    const line = encoder.encode(JSON.stringify(record) + "\n");
    this.lines.push(line);
    this.bytes += line.length;
  }

  save(path: string, modified: Date): void {
    const bytes = new Uint8Array(this.bytes);
    let offset = 0;
    for (const line of this.lines) {
      bytes.set(line, offset);
      offset += line.length;
    }
    Deno.mkdirSync(dirname(path), { recursive: true });
    Deno.writeFileSync(path, bytes);
    Deno.utimeSync(path, modified, modified);
  }
}
