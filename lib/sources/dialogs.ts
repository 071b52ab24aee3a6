/** The events of a tool that puts a plan or a question before its user, one at a time. */
import { hashText } from "../base/hash.ts";
import { asFields, asList, asText } from "../base/json.ts";
import type { Event } from "../events/types.ts";
import type { RecordContext } from "./decoder.ts";

export interface Dialog {
  /** How many plans the log has shown. */
  plans: number;
  /** The hash of the latest plan. */
  latest?: number;
  /** The call that is waiting for the user, and its text if it is a plan. */
  open?: { call: string; plan?: string };
}

type Context = RecordContext<{ dialog: Dialog }>;

/** The questions in the input of a call that asks some. Every tool lists them the same way. */
export function questionsIn(input: unknown, separator = "\n"): string {
  const questions = asList(asFields(input).questions);
  return questions.map((item) => asText(asFields(item).question)).join(separator);
}

export function ask({ state, time, emit }: Context, call: string, text: string): void {
  state.dialog.open = { call };
  emit({ type: "question", time, id: call, text, mirrored: true });
}

/** Answers the open question. */
export function answer({ state: { dialog }, time, emit }: Context, text: string): void {
  emit({ type: "answer", time, id: dialog.open!.call, text, mirrored: true });
  dialog.open = undefined;
}

export function addPlan({ state: { dialog }, time, emit }: Context, text: string): void {
  dialog.latest = hashText(text.trim());
  dialog.plans++;
  emit({ type: "plan", time, revision: dialog.plans, text, mirrored: true });
}

export function proposePlan(context: Context, call: string, plan: string): void {
  const { state: { dialog }, time, emit } = context;
  dialog.open = { call, plan };
  addPlan(context, plan);
  emit({ type: "plan_ready", time, revision: dialog.plans });
}

export function judgePlan(
  context: Context,
  verdict: { approved: boolean; comment?: string },
): void {
  const { state: { dialog }, time, emit } = context;
  dialog.open = undefined;
  emit({ type: "verdict", time, revision: dialog.plans, ...verdict, mirrored: true });
}

export function withdrawDialog({ state: { dialog }, time, emit }: Context): void {
  if (dialog.open) emit({ type: "dismissed", time });
  dialog.open = undefined;
}

/** The end of a turn that the user cancelled. */
export function interruption(time: string): Event {
  return { type: "activity", time, phase: "open", kind: "turn", text: "interrupted" };
}
