/**
 * What a provider sent and a block has no field for goes in the block's `native`, so that nothing
 * is lost and nothing is stored twice. These functions write and read it.
 */
import { asFields, type Fields, isContainer, isFields } from "../../base/json.ts";
import type { Block, Native } from "../types.ts";
import { unknownBlock } from "./blocks.ts";

/** Chooses the fields of `source` that go in `native`. Those in `used` are in the block already. */
export type Keep = (source: Fields, used: readonly string[]) => Fields | undefined;

export const keepAll: Keep = (source, used) => {
  const rest = Object.entries(source).filter(([name, value]) =>
    value !== undefined && !used.includes(name)
  );
  return rest.length > 0 ? Object.fromEntries(rest) : undefined;
};

export const keepNone: Keep = () => undefined;

/** For other tools' logs, whose extra fields are often the tool's own and no provider's. */
export function keepOnly(...names: string[]): Keep {
  return (source, used) => {
    const kept = names.filter((name) => !used.includes(name) && typeof source[name] === "string");
    if (kept.length > 0) return Object.fromEntries(kept.map((name) => [name, source[name]]));
  };
}

/** A `native` with only the keys that hold something. */
export function makeNative(format: string, extras: Omit<Native, "format"> = {}): Native {
  const given = Object.entries(extras).filter(([, value]) => value !== undefined);
  return { format, ...Object.fromEntries(given) };
}

/** Gives the block a `native`, unless that would hold nothing. */
export function withNative(block: Block, format: string, extras: Omit<Native, "format">): Block {
  const isEmpty = Object.values(extras).every((value) => value === undefined);
  return isEmpty ? block : { ...block, native: makeNative(format, extras) };
}

export function isInFormat({ native }: { native?: Native }, format: string): boolean {
  return native?.format === format;
}

/**
 * The `native` of a message or block, which is empty if it is of another format. Callers and
 * editors can put anything there, so a key of the wrong type counts as absent.
 */
export function nativeOf({ native }: { native?: Native }, format: string): Partial<Native> {
  if (native?.format !== format) return {};
  const textIn = (value: unknown): string | undefined =>
    typeof value === "string" ? value : undefined;
  const fieldsIn = (value: unknown): Fields | undefined =>
    isFields(value) && isContainer(value) ? value : undefined;
  return {
    format,
    fields: fieldsIn(native.fields),
    form: textIn(native.form),
    item: fieldsIn(native.item),
    arguments: textIn(native.arguments),
    whole: fieldsIn(native.whole),
  };
}

/** Like `keepAll`, and it also drops the fields in `usedInside` from the object at `inner`. */
export function keepNested(
  part: Fields,
  used: readonly string[],
  inner: string,
  usedInside: readonly string[],
): Fields | undefined {
  return keepAll({ ...part, [inner]: keepAll(asFields(part[inner]), usedInside) }, used);
}

/** A copy without these fields. Anything but an object is left for the check to refuse. */
export function without(value: unknown, ...names: string[]): unknown {
  return isFields(value) ? keepAll(value, names) ?? {} : value;
}

/** A part that logbook gives no meaning to. It goes back only to the provider that it came from. */
export function opaqueBlock(part: Fields, format: string, form?: string): Block {
  const block = unknownBlock(part);
  const fields = block.type === part.type ? undefined : { type: part.type };
  return { ...block, native: makeNative(format, { fields, form }) };
}

/** Undoes {@linkcode opaqueBlock}. */
export function opaquePartOf({ native, type, ...part }: Block): Fields {
  // `fields` has the part's own type, if the block had to be given another.
  return isFields(native?.fields) ? { ...native.fields, ...part } : { type, ...part };
}
