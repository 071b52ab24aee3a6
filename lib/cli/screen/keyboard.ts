import { StdinBuffer } from "@earendil-works/pi-tui";
import { terminal } from "../../base/platform/mod.ts";

interface KeyHandler {
  press(key: string): Promise<void>;
  paste(text: string): void;
}

/**
 * Hands keys over, one at a time, until the terminal hangs up. Nothing is read while a key's work
 * goes on, since that work may be an editor which needs the keys.
 */
export async function readKeys(handler: KeyHandler): Promise<void> {
  const decoder = new TextDecoder();
  const splitter = new StdinBuffer();
  let work = Promise.resolve();
  const enqueue = (step: () => void | Promise<void>): void => {
    work = work.then(step);
  };
  splitter.on("data", (key) => enqueue(() => handler.press(key)));
  splitter.on("paste", (text) => enqueue(() => handler.paste(text)));
  while (true) {
    const bytes = await terminal.stdin.readKeys().catch(() => undefined);
    if (!bytes) return;
    const text = decoder.decode(bytes, { stream: true });
    if (text) splitter.process(text);
    await work;
  }
}
