/** The package's `package.json`, and its entry points, which are those of `deno.json`. */
import config from "../../deno.json" with { type: "json" };

const { "./cli": command, ...libraries } = config.exports;

/** The source of the `logbook` command. */
export const COMMAND = { name: "cli", source: command };

/** What a program can import. `name` is that of the built file. */
export const LIBRARIES = Object.entries<string>(libraries).map(([subpath, source]) => ({
  subpath,
  source,
  name: subpath === "." ? "index" : subpath.slice("./".length),
}));

/** The SDKs that adapters are written against. They are never bundled. */
export const PEERS = [
  "@anthropic-ai/claude-agent-sdk",
  "@langchain/core",
  "@langchain/langgraph-checkpoint",
  "@openai/agents",
];

// Exact, because the lock calls these binaries without the `koffi` package in between.
const KOFFI_VERSION = "3.3.6";
const KOFFI_SYSTEMS = {
  android: ["arm64", "x64"],
  darwin: ["arm64", "x64"],
  freebsd: ["arm64", "ia32", "x64"],
  linux: ["arm", "arm64", "ia32", "loong64", "ppc64", "riscv64", "x64"],
  openbsd: ["arm64", "ia32", "x64"],
  win32: ["arm64", "ia32", "x64"],
};

const exports = Object.fromEntries(LIBRARIES.map(({ subpath, source, name }) => [subpath, {
  types: source.replace(/^\.\/(.*)\.ts$/, "./types/$1.d.ts"),
  // Not `import`, so that `require()` finds it too.
  default: `./dist/${name}.js`,
}]));

export const MANIFEST = {
  name: config.name,
  version: config.version,
  description: "The session store for AI agents, on plain files",
  license: config.license,
  type: "module",
  engines: { node: ">=20" },
  bin: { logbook: `dist/${COMMAND.name}.js` },
  types: exports["."].types,
  exports: { ...exports, "./package.json": "./package.json" },
  optionalDependencies: Object.fromEntries(
    Object.entries(KOFFI_SYSTEMS).flatMap(([system, processors]) =>
      processors.map((processor) => [`@koromix/koffi-${system}-${processor}`, KOFFI_VERSION])
    ),
  ),
  peerDependencies: Object.fromEntries(PEERS.map((name) => [name, "*"])),
  peerDependenciesMeta: Object.fromEntries(PEERS.map((name) => [name, { optional: true }])),
};
