/** Hides the differences between the messages of 1.x and those of 2.x. */
import { asFields, asList, asText, type Fields } from "../../base/json.ts";
import { toUtc } from "../../base/time.ts";
import type { StoredMessage } from "./session.ts";

export interface UniformMessage {
  id: string;
  type: string;
  data: Fields;
  parts: Fields[];
  isV2: boolean;
  /** The user has taken it back, whether or not opencode has deleted it yet. */
  isUndone: boolean;
  time: string;
  /** When it was completed, or "" until then. */
  completed: string;
  model: string;
  provider: string;
}

export function toUniform(message: StoredMessage, isUndone: boolean): UniformMessage {
  const { id, type, data = {}, parts = [] } = message;
  const time = asFields(data.time);
  const model = asFields(data.model);
  return {
    id,
    type: type ?? asText(data.role),
    data,
    parts: type
      ? asList(data.content).map(asFields)
      : parts.map((part) => part.data).filter((data) => data !== undefined),
    isV2: type !== undefined,
    isUndone,
    time: toUtc(time.created),
    completed: toUtc(time.completed),
    model: asText(data.modelID ?? model.id),
    provider: asText(data.providerID ?? model.providerID),
  };
}

/** The parts of each request. Early releases kept all of a turn's requests in one message. */
export function stepsOf(parts: readonly Fields[]): Fields[][] {
  const steps: Fields[][] = [[]];
  let isFinished = false;
  for (const part of parts) {
    if (part.type === "step-start" && isFinished) steps.push([]);
    if (part.type === "step-start" || part.type === "step-finish") {
      isFinished = part.type === "step-finish";
    }
    steps.at(-1)!.push(part);
  }
  return steps;
}
