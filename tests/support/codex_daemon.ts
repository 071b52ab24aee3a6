/** A stand-in for Codex's daemon, and a `codex` whose `app-server proxy` leads to it. */
import { DELIMITER, join } from "@std/path";
import { agent, codexLog } from "../progress/agents.ts";
import type { Scratch } from "./scratch.ts";

/** One session, `one`, which a terminal runs through the daemon. Its turn is under way. */
export async function codexDaemon(s: Scratch) {
  const terminal = await agent(s, "codex");
  const log = codexLog(s, "one");
  await agent(s, "codex app-server --listen unix://", { holds: log.path });

  const thread = { id: "one", cwd: s.cwd, status: { type: "active" } };
  const [threads, items, calls, responses]: object[][] = [[thread], [], [], []];
  const refused = new Set<string>();
  const requests = new Map();
  const [sockets, followers] = [new Set<WebSocket>(), new Set<WebSocket>()];
  const tell = (message) => followers.forEach((socket) => socket.send(JSON.stringify(message)));
  const resolve = (requestId) => {
    requests.delete(requestId);
    tell({ method: "serverRequest/resolved", params: { threadId: "one", requestId } });
  };
  const resultOf = (method, params) => ({
    "thread/loaded/list": { data: threads.map(({ id }) => id) },
    "thread/read": { thread: threads.find(({ id }) => id === params?.threadId) },
    "thread/resume": { initialTurnsPage: { data: [{ items }] } },
  }[method] ?? {});

  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, (request) => {
    const { socket, response } = Deno.upgradeWebSocket(request);
    sockets.add(socket);
    socket.onclose = () => followers.delete(socket);
    socket.onmessage = ({ data }) => {
      const { id, method, params, result } = JSON.parse(data);
      if (!method) {
        responses.push({ id, ...result });
        return resolve(id);
      }
      if (id === undefined) return;
      calls.push({ method, params, afterResponses: responses.length });
      const reply = refused.has(method)
        ? { error: { message: "not today" } }
        : { result: resultOf(method, params) };
      socket.send(JSON.stringify({ id, ...reply }));
      if (method !== "thread/resume") return;
      followers.add(socket);
      for (const open of requests.values()) socket.send(JSON.stringify(open));
    };
    return response;
  });
  const proxy = `#!/bin/bash
[ "$* $CODEX_HOME" = 'app-server proxy ${join(s.home, ".codex")}' ] || exit 1
exec 3<>/dev/tcp/127.0.0.1/${server.addr.port} || exit 1
cat <&3 &
trap 'kill $!' EXIT
exec >&3
cat
`;
  s.write("bin/codex", proxy, { mode: 0o755 });
  s.env.PATH = join(s.home, "bin") + DELIMITER + s.env.PATH;
  const hangUp = () => sockets.forEach((socket) => socket.close());

  return {
    ...{ terminal, log, thread, threads, items, responses, refused, resolve, hangUp },
    callsTo: (name: string) => calls.filter(({ method }) => method === name),
    request(id: number, method: string, params: object) {
      requests.set(id, { id, method, params: { threadId: "one", turnId: "t", ...params } });
      tell(requests.get(id));
    },
    async [Symbol.asyncDispose]() {
      hangUp();
      await server.shutdown();
    },
  };
}
