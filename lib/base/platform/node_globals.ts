/** Globals that libraries written for Node expect, and the offline binary's runtime lacks. */
import { Buffer } from "node:buffer";
import process from "node:process";

const globals = globalThis as { Buffer?: unknown; process?: unknown };
globals.Buffer ??= Buffer;
globals.process ??= process;
