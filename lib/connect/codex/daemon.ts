/**
 * Codex's terminal is a client of a daemon, which runs the turns. `codex app-server proxy` makes
 * logbook a second client. It speaks JSON-RPC, and never starts a daemon.
 */
import { causeOf } from "../../base/errors.ts";
import { asFields, asText, type Fields, parseJson, toJson } from "../../base/json.ts";
import { os } from "../../base/platform/mod.ts";
import { withoutShim } from "../../base/platform/npm_shim.ts";
import type { ChildProcess } from "../../base/platform/types.ts";
import { VERSION } from "../../base/version.ts";
import type { Entry } from "../../store/entry.ts";
import type { Store } from "../../store/store.ts";
import { childEnvironment } from "../environment.ts";
import { WebSocketPipe } from "./websocket.ts";

/** Codex drops a client that falls behind, so what it streams is left out. */
const UNWANTED = [
  "item/agentMessage/delta",
  "item/commandExecution/outputDelta",
  "item/plan/delta",
  "item/reasoning/summaryTextDelta",
  "item/reasoning/textDelta",
];
const PATIENCE_MS = 5000;

/** The daemon's own "no". After any other error, it may have done what was asked. */
export class DaemonRefusal extends Error {}

export class Daemon {
  /** Gets the daemon's notifications, and its requests, which have an `id`. */
  onMessage: (message: Fields) => void = () => {};
  isOpen = true;
  #child: ChildProcess;
  #socket: WebSocketPipe;
  #lastId = 0;
  #calls = new Map<unknown, (response: Fields | Error) => void>();

  private constructor(child: ChildProcess) {
    this.#child = child;
    this.#socket = new WebSocketPipe(child.stdout, child.stdin);
  }

  /** Connects to the daemon of the folder that has this session's log, or tells why it cannot. */
  static async of(store: Store, { sightings }: Entry): Promise<Daemon | { refusal: string }> {
    const cwd = sightings![0].place.root;
    const env = childEnvironment(store.env, { CODEX_HOME: cwd });
    const command = withoutShim(["codex", "app-server", "proxy"], { cwd, env });
    const stdio = { stdin: "piped", stdout: "piped", stderr: "null" } as const;
    let daemon: Daemon;
    try {
      daemon = new Daemon(await os.spawn(...command, { cwd, env, ...stdio }));
    } catch (error) {
      const cause = os.codeOf(error) === "ENOENT" ? "it is not on the PATH" : causeOf(error);
      return { refusal: `\`codex\` cannot be run, as ${cause}` };
    }
    try {
      await daemon.#inTime(daemon.#socket.open());
      daemon.#listen();
      await daemon.call("initialize", {
        clientInfo: { name: "logbook", version: VERSION },
        capabilities: { experimentalApi: true, optOutNotificationMethods: UNWANTED },
      });
      await daemon.#send({ method: "initialized" });
      return daemon;
    } catch {
      await daemon.close();
      return { refusal: "Codex's daemon does not answer" };
    }
  }

  async call(method: string, params: Fields): Promise<Fields> {
    const id = ++this.#lastId;
    const answered = new Promise<Fields | Error>((resolve) => this.#calls.set(id, resolve));
    const response = await this.#inTime(this.#send({ id, method, params }).then(() => answered));
    if (response instanceof Error) throw response;
    if (response.error) throw new DaemonRefusal(asText(asFields(response.error).message));
    return asFields(response.result);
  }

  /** A thread as the daemon has it now. Reading does not load it. */
  async thread(threadId: string): Promise<Fields> {
    return asFields((await this.call("thread/read", { threadId })).thread);
  }

  /** Every client that follows a thread gets its requests, and the first response counts. */
  respond(id: unknown, result: Fields): Promise<void> {
    return this.#inTime(this.#send({ id, result }));
  }

  async close(): Promise<void> {
    this.#child.kill("SIGTERM");
    await this.#socket.close();
    await this.#child.status;
  }

  #send(message: Fields): Promise<void> {
    return this.#socket.send(toJson(message));
  }

  async #listen(): Promise<void> {
    try {
      while (true) {
        const message = asFields(parseJson(await this.#socket.receive()));
        if (message.method) this.onMessage(message);
        else this.#calls.get(message.id)?.(message);
      }
    } catch (error) {
      this.isOpen = false;
      for (const settle of this.#calls.values()) settle(new Error(causeOf(error)));
    }
  }

  #inTime<T>(work: Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => reject(new Error("it did not answer in time")), PATIENCE_MS);
      work.then(resolve, reject).finally(() => clearTimeout(timer));
    });
  }
}
