/** Rebuilds `lib/base/disk/kernel_bytes.ts` from `lib/base/disk/kernel.wat`. */
import wabt from "wabt";

export async function kernelModule(): Promise<string> {
  const source = await Deno.readTextFile(new URL("../lib/base/disk/kernel.wat", import.meta.url));
  const parsed = (await wabt()).parseWat("kernel.wat", source, { simd: true });
  parsed.validate();
  const lines = btoa(String.fromCharCode(...parsed.toBinary({}).buffer)).match(/.{1,92}/g)!;
  return "// Built from kernel.wat by `deno task kernel`. Do not edit.\n" +
    `export const KERNEL_BASE64: string = \`\n${lines.join("\n")}\`;\n`;
}

if (import.meta.main) {
  const target = new URL("../lib/base/disk/kernel_bytes.ts", import.meta.url);
  await Deno.writeTextFile(target, await kernelModule());
}
