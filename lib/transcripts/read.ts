/** Reads and lists the transcript files of a project. */
import { join } from "@std/path";
import { readDocument } from "../base/disk/documents.ts";
import { filesUnder, type Warn } from "../base/disk/folders.ts";
import { causeOf, InputError, NotFoundError } from "../base/errors.ts";
import { asAmount, asCount, asFields, asText, isFields } from "../base/json.ts";
import { os } from "../base/platform/mod.ts";
import { compare, quote } from "../base/text.ts";
import { compareTimes, toUtc } from "../base/time.ts";
import { textBlocks } from "../events/content.ts";
import { previewOf } from "../progress/preview.ts";
import {
  marksOfCost,
  type Transcript,
  TRANSCRIPT_DIR_NAME,
  TRANSCRIPT_SCHEMA_VERSION,
  ZERO_TIME,
} from "./files.ts";

/** One transcript in a list. Its times are in UTC, and `null` where the file has none. */
export type TranscriptSummary = {
  path: string;
  version: number;
  started_at: string | null;
  ended_at: string | null;
  model: string;
  message_count: number;
  preview: string;
};

const READABLE_VERSIONS = [TRANSCRIPT_SCHEMA_VERSION, 2];
const TOOL_FIELDS = ["tool_name", "tool_args", "tool_preview", "tool_call_id"];

/** Reads a transcript of version 1 or 2, and refuses any other by name. */
export async function readTranscript(path: string): Promise<Transcript> {
  const refuse = (cause: string): never => {
    throw new InputError(`Cannot read the transcript ${path}: ${cause}`);
  };
  const file = await readDocument(path).catch((error) => {
    if (os.codeOf(error) !== "ENOENT") return refuse(causeOf(error));
    throw new NotFoundError(
      `Cannot find the transcript ${path}: check the path`,
      { code: "transcript_not_found" },
    );
  });
  const { version, messages = null } = file;
  if (typeof version !== "number" || !READABLE_VERSIONS.includes(version)) {
    const known = READABLE_VERSIONS.join(" and ");
    return refuse(`its version is ${quote(version)}, and this logbook knows ${known}`);
  }
  if (messages !== null && !(Array.isArray(messages) && messages.every(isFields))) {
    return refuse('its "messages" is not a list of objects');
  }
  const usage = asFields(file.usage);
  return {
    version,
    started_at: asText(file.started_at) || ZERO_TIME,
    ended_at: asText(file.ended_at) || ZERO_TIME,
    model: asText(file.model),
    messages: messages?.map((message) => ({
      role: asText(message.role),
      text: asText(message.text),
      ...Object.fromEntries(
        TOOL_FIELDS.filter((name) => asText(message[name])).map((name) => [name, message[name]]),
      ),
    })) ?? null,
    usage: {
      turns: asCount(usage.turns),
      input_tokens: asCount(usage.input_tokens),
      output_tokens: asCount(usage.output_tokens),
      cost_usd: asAmount(usage.cost_usd),
      ...marksOfCost(usage.unpriced, asAmount(usage.estimated_usd)),
    },
  };
}

export async function listTranscripts(agentsDir: string, warn: Warn): Promise<TranscriptSummary[]> {
  const list: TranscriptSummary[] = [];
  for (const { name, path } of filesUnder(join(agentsDir, TRANSCRIPT_DIR_NAME), 0, warn)) {
    if (!name.endsWith(".json") || name.startsWith(".")) continue;
    try {
      const { version, started_at, ended_at, model, messages } = await readTranscript(path);
      list.push({
        path,
        version,
        started_at: toUtc(started_at) || null,
        ended_at: toUtc(ended_at) || null,
        model,
        message_count: messages?.length ?? 0,
        preview: previewOf(textBlocks(messages?.find(({ role }) => role === "user")?.text ?? "")),
      });
    } catch (error) {
      warn({ path, message: `skipped: ${causeOf(error).split(`${path}: `).at(-1)}` });
    }
  }
  const timeOf = ({ started_at, ended_at }: TranscriptSummary): string =>
    started_at ?? ended_at ?? "";
  return list.sort((a, b) => compareTimes(timeOf(b), timeOf(a)) || compare(b.path, a.path));
}
