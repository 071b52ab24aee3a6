import { compare } from "../../base/text.ts";

/** How some of a model's cost was estimated. */
export type UsageEstimate = {
  model: string;
  /**
   * By the log's own figures, by the model that a tool's own name stands for, by the nearest model
   * of its family, or by the tier's usual cost.
   */
  method: "log" | "alias" | "nearest" | "tier";
  /** That model, or the tier and its factor. It is `null` for the method `log`. */
  priced_as: string | null;
};

/** How a cost with no known price was estimated. */
export type Guess = Omit<UsageEstimate, "model">;

/** Lists each way in which each model was estimated, without repeats. */
export function estimatesIn(unpriced: Map<string, Set<Guess | undefined>>): UsageEstimate[] {
  const distinct = new Map<string, UsageEstimate>();
  for (const [model, guesses] of unpriced) {
    for (const guess of guesses) {
      if (!guess) continue;
      const estimate = { model, ...guess };
      distinct.set(JSON.stringify(estimate), estimate);
    }
  }
  return [...distinct].sort(([a], [b]) => compare(a, b)).map(([, estimate]) => estimate);
}
