/** The engines of docs/fleet.md, each in a scratch folder with that page's commands. */
import { assertEquals } from "@std/assert";
import { join } from "@std/path";
import { readPage } from "../support/examples.ts";
import { ROOT } from "../support/program.ts";
import { type Scratch, until } from "../support/scratch.ts";

export interface Engine {
  /** The SQL for the date of `time`. */
  day: string;
  load(): Promise<unknown>;
  query(sql: string): Promise<Record<string, unknown>[]>;
}

/** The first code block under a heading of the page. */
export function recipe(heading: string): string {
  return readPage("docs/fleet.md").split(`\n## ${heading}\n`)[1].match(/^```\w+\n([^]*?)^```/m)[1];
}

export async function shell(s: Scratch, script: string, { stdin = "", env = {} } = {}) {
  const ended = await s.shell(`set -eo pipefail\n${script}`, { env }).finish(stdin);
  assertEquals(ended.code, 0, ended.stderr);
  return ended.stdout;
}

function copySql(s: Scratch, name: string): void {
  Deno.copyFileSync(join(ROOT, "docs", "fleet", name), join(s.cwd, name));
}

export function duckdb(s: Scratch): Engine {
  copySql(s, "duckdb.sql");
  return {
    day: "time::DATE",
    load: () => shell(s, recipe("DuckDB")),
    query: async (stdin) => JSON.parse(await shell(s, "duckdb -json fleet.duckdb", { stdin })),
  };
}

/** Starts a server on loopback, which ends with the scratch folder. */
export async function clickhouse(s: Scratch): Promise<Engine> {
  copySql(s, "clickhouse.sql");
  const listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  const { port } = listener.addr;
  listener.close();
  const config = s.write(
    "clickhouse/config.xml",
    `<yandex>
      <logger><level>information</level><console>1</console></logger>
      <listen_host>127.0.0.1</listen_host>
      <tcp_port>${port}</tcp_port>
      <path>${join(s.home, "clickhouse")}/</path>
      <mark_cache_size>268435456</mark_cache_size>
      <profiles><default/></profiles>
      <quotas><default/></quotas>
      <users><default>
        <password/><profile>default</profile><quota>default</quota>
        <networks><ip>127.0.0.1</ip></networks>
      </default></users>
    </yandex>`,
  );
  // The client reads this from its working directory.
  s.write(
    join(s.cwd, "clickhouse-client.xml"),
    `<config><host>127.0.0.1</host><port>${port}</port></config>`,
  );
  const server = s.start([`--config-file=${config}`], {}, ["clickhouse-server"]);
  await until(() => /Ready for connections/.test(server.stdout + server.stderr));
  return {
    day: "toDate(time)",
    load: () => shell(s, recipe("ClickHouse")),
    async query(stdin) {
      return JSON.parse(await shell(s, "clickhouse-client --format JSON", { stdin })).data;
    },
  };
}
