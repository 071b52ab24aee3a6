/** Reads the tokens and the cost that an entry records. */
import type { Shape } from "../../base/disk/kernel.ts";
import { asAmount, asCount, asFields, asList, asText, type Fields } from "../../base/json.ts";
import type { EventOf } from "../../events/types.ts";

/** The model in use, for records that do not name theirs. */
export interface Model {
  model: string;
  provider: string;
}

const REPLY: Shape = { model: true, responseModel: true, provider: true, usage: true };

export const USAGE: Shape = {
  ...REPLY,
  type: true,
  id: true,
  timestamp: true,
  message: {
    ...REPLY,
    role: true,
    stopReason: true,
    details: { results: { sessionFile: true, messages: REPLY } },
  },
  modelId: true,
  cwd: true,
  parentSession: true,
  branchedFrom: true,
};

export function usageIn(entry: Fields, time: string, current: Model): EventOf<"usage">[] {
  const events: EventOf<"usage">[] = [];
  for (const reply of repliesIn(entry)) {
    const used = asFields(reply.usage);
    if (used.input === undefined) continue;
    // The first version has no ids, so there a reply is known by its time and its counts.
    const name = asText(entry.id) || (time && `${asCount(used.input)} ${asCount(used.output)}`);
    events.push({
      type: "usage",
      time,
      reply: name && `${name} ${time} ${events.length}`,
      model: modelOf(reply) || current.model,
      provider: asText(reply.provider) || current.provider || undefined,
      usage: {
        input: asCount(used.input),
        output: asCount(used.output),
        cache_read: asCount(used.cacheRead),
        cache_write: asCount(used.cacheWrite),
        // pi writes 0 for a model whose price it does not know.
        cost_usd: asAmount(asFields(used.cost).total) || undefined,
      },
      cache_write_1h: asCount(used.cacheWrite1h),
    });
  }
  return events;
}

/** The records in an entry that may have a `usage`. */
function repliesIn(entry: Fields): Fields[] {
  if (entry.type !== "message") return [entry];
  const message = asFields(entry.message);
  if (message.usage) return [message];
  // A subagent that saves no session leaves its replies in the result of the call that ran it.
  return asList(asFields(message.details).results).map(asFields)
    .filter(({ sessionFile }) => !sessionFile)
    .flatMap(({ messages }) => asList(messages).map(asFields));
}

/** A router such as `openrouter/auto` is no model, so the one that it chose is taken. */
function modelOf({ model, responseModel }: Fields): string {
  const requested = asText(model);
  const isRouter = /(^|\/)auto$/.test(requested);
  return isRouter ? asText(responseModel) || requested : requested;
}
