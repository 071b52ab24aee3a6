/** What Next does with webpack for `output: "standalone"`: bundle, trace, and copy what was traced. */
import { assertEquals } from "@std/assert";
import { basename, dirname, join, toFileUrl } from "@std/path";
import * as esbuild from "esbuild";
import { test } from "../support/scratch.ts";
import { installIn, RUNTIMES, succeed, toolPath } from "./install.ts";

const NODE = RUNTIMES["the newest Node"];

/** As webpack does, this gives each file the address that it had in the build. */
const fixedAddresses = {
  name: "addresses",
  setup: (build) =>
    build.onLoad({ filter: /\.js$/ }, ({ path }) => ({
      contents: Deno.readTextFileSync(path)
        .replaceAll("import.meta.url", JSON.stringify(toFileUrl(path).href)),
    })),
};

test("an application takes the lock with only its traced files, in another place", async (s) => {
  const [app, moved] = ["app", "moved"].map((name) => join(s.root, name));
  await installIn(app);
  const [entry, outfile] = [join(app, "required.cjs"), join(app, "server.cjs")];
  const options = { entryPoints: [entry], outfile, bundle: true, platform: "node" };
  await esbuild.build({ ...options, plugins: [fixedAddresses] }).finally(esbuild.stop);

  const trace = `require(process.argv[1]).nodeFileTrace(["required.cjs"])
    .then(({ fileList }) => fs.writeFileSync("traced", [...fileList].join("\\n")))`;
  await succeed(app, [NODE, "-e", trace, toolPath("@vercel", "nft")]);
  // What is in the bundle is not copied.
  const traced = Deno.readTextFileSync(join(app, "traced")).split("\n")
    .filter((path) => !path.includes("@logbook"));
  for (const path of [basename(outfile), ...traced]) {
    Deno.mkdirSync(dirname(join(moved, path)), { recursive: true });
    Deno.copyFileSync(join(app, path), join(moved, path));
  }
  Deno.removeSync(app, { recursive: true });
  assertEquals(await s.run([], {}, [NODE, join(moved, "server.cjs")]), {
    code: 0,
    stdout: "1\n",
    stderr: "",
  });
});
