/** What an export shows, with every text cleaned once, before any format sees it. */
import { clip, firstLine, sanitize } from "../base/text.ts";
import { describeTokens, spokenText, textBlocks } from "../events/content.ts";
import type { Node } from "../events/tree.ts";
import { totalsOf } from "../history/usage/totals.ts";
import { PlanNotFoundError } from "../plans/files.ts";
import { Plan } from "../plans/plan.ts";
import { showPlanning } from "../plans/planning.ts";
import { previewOf } from "../progress/preview.ts";
import { agentOf } from "../progress/select.ts";
import { titleOf } from "../progress/title.ts";
import type { Handle } from "../store/handle.ts";
import { activeBranch, type Branch } from "./branch.ts";
import { maskOf } from "./mask/mask.ts";
import { outlineOf, type OutlineTurn } from "./outline.ts";
import { formatTime, type Passage, passagesOf } from "./passages.ts";
import type { Clean } from "./tool_input.ts";

export interface Page {
  title: string;
  facts: [name: string, value: string][];
  plan?: { text: string; verdicts: { revision: number; state: string; comment: string }[] };
  questions: { question: string; answer?: string }[];
  /** The directory that the session worked in. */
  project: string;
  /** It is worked out only for a format that shows it. */
  outline(): Promise<OutlineTurn[]>;
  passages: Iterable<Passage>;
}

export async function pageOf(handle: Handle, masks: boolean): Promise<Page> {
  const branch = await activeBranch(handle);
  const mask = masks ? (await maskOf(handle)).text : sanitize;
  const clean: Clean = (text) => mask(text).toWellFormed();
  const { nodes, overview } = branch;
  const title = maskedTitle(await titleOf(handle.store, overview), firstPrompt(nodes), clean);
  const facts = factsOf(branch).filter(([, value]) => value);
  return {
    title: clip(firstLine(title), 90) || overview.entry.id,
    facts: facts.map(([name, value]) => [name, firstLine(clean(value))]),
    plan: await planOf(handle, clean),
    questions: await questionsOf(handle, clean),
    project: clean(overview.details.cwd ?? ""),
    outline: () => outlineOf(handle, branch, clean),
    passages: passagesOf(nodes, clean),
  };
}

/** A title that is the start of the prompt is cut anew, from the prompt as it is masked. */
function maskedTitle(title: string, prompt: string, clean: Clean): string {
  const isPreview = title === previewOf(textBlocks(prompt));
  return isPreview ? previewOf(textBlocks(clean(prompt))) : cleanTitle(title, clean);
}

/** A title that was cut short could end in half a secret, which no mask knows. */
export function cleanTitle(title: string, clean: Clean): string {
  return clean(title.replace(/(?<!\S)\S+(…|\.{3})$/, "$1"));
}

function firstPrompt(nodes: Iterable<Node>): string {
  for (const node of nodes) if (node.role === "user") return spokenText(node.content);
  return "";
}

function costOf({ spent }: Branch): string {
  const { cost_usd, estimated_usd } = totalsOf(spent);
  if (cost_usd === null && estimated_usd === 0) return "unpriced";
  const sum = (cost_usd ?? 0) + estimated_usd;
  const amount = `$${sum.toFixed(sum < 1 ? 4 : 2)}`;
  const cost = estimated_usd > 0 ? `~${amount} (estimated)` : amount;
  const isWhole = spent.every(({ cost, guess }) => cost !== undefined || guess);
  return isWhole ? cost : `at least ${cost}`;
}

function factsOf(branch: Branch): [string, string][] {
  const { overview, model, spent } = branch;
  return [
    ["Session", overview.entry.id],
    ["Agent", agentOf(overview)],
    ["Model", model],
    ["Directory", overview.details.cwd ?? ""],
    ["Started", formatTime(overview.summary.created)],
    ["Tokens", spent.length > 0 ? describeTokens(totalsOf(spent)) : ""],
    ["Cost", spent.length > 0 ? costOf(branch) : ""],
  ];
}

export async function planOf(handle: Handle, clean: Clean): Promise<Page["plan"]> {
  const plan = new Plan(handle);
  try {
    const history = await plan.history();
    const { content } = await plan.read(history.at(-1)!.revision);
    const verdicts = history.map(({ revision, state, comment }) => ({
      revision,
      state,
      comment: clean(comment ?? ""),
    }));
    return { text: clean(content), verdicts };
  } catch (error) {
    if (!(error instanceof PlanNotFoundError)) throw error;
  }
}

export async function questionsOf(handle: Handle, clean: Clean): Promise<Page["questions"]> {
  const { conversation } = await showPlanning(handle);
  const responses = conversation.filter(({ type }) => type === "user_response");
  const answers = new Map(responses.map(({ id, text }) => [id, clean(text)]));
  return conversation.filter(({ type }) => type === "user_prompt")
    .map(({ id, text }) => ({ question: clean(text), answer: answers.get(id) }));
}
