import { InputError } from "./errors.ts";
import { isFields } from "./json.ts";
import { quote } from "./text.ts";

/** Makes it a type error to leave one of the options out of a list of their names. */
type NamingAll<Options, Name> = [Exclude<keyof Options, Name>] extends [never] ? unknown
  : { missing: Exclude<keyof Options, Name> };

/** Refuses an option that a call does not know: ignored, it would drop a filter or a safeguard. */
export function checkOptions<Options extends object, Name extends keyof Options & string>(
  call: string,
  options: Options,
  known: readonly Name[] & NamingAll<Options, Name>,
): void {
  const refusal = (what: string): InputError =>
    new InputError(`Cannot call ${call} with ${what}: it takes { ${known.join(", ")} }`);
  if (!isFields(options)) throw refusal(`${quote(options)} for its options`);
  for (const name in options) {
    const isUnknown = options[name] !== undefined && !known.includes(name as string as Name);
    if (isUnknown) throw refusal(`the option ${quote(name)}`);
  }
}
