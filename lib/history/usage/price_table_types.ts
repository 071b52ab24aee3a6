/** The layout of `price_table.ts`, which `deno task prices` builds. */
import type { Tariff } from "./rates.ts";

/** `names` and `makes` are regular expressions: for its own other names, and for its models'. */
export interface TableProvider {
  id: string;
  names?: string;
  makes?: string;
  /** The providers whose models it sells at their price. */
  resells: string[];
  /** Each is a {@linkcode TableModel} as JSON, so that only the providers in use are built. */
  models: string[];
}

export interface TableModel {
  id: string;
  /** A regular expression. */
  names: string;
  /** It is absent if tokens have no price, as in a subscription. */
  standard?: Tariff[];
  tiers?: [string, Tariff[]][];
}
