import type { Name } from "./names.ts";
import {
  isLocation,
  isPlaceholder,
  looksLikePassword,
  looksRandom,
  SAMPLE_LENGTH,
} from "./values.ts";

/**
 * Whether a value that is known not to be code is a secret, given the name it has. It is `loose`
 * when it only stands next to the name, and then it has to look like a secret too.
 */
export function isSecret(
  value: string,
  name: Pick<Name, "text" | "kind">,
  loose: boolean,
): boolean {
  const sample = value.slice(0, SAMPLE_LENGTH).trim();
  if (isPlaceholder(sample) || isLocation(sample) || sample.startsWith("-----")) return false;
  // The name of a variable, a label, or a message about the secret.
  if (/^[A-Z]+(?:_[A-Z]+)+$|^Password:?$/.test(sample)) return false;
  const isSentence = /^[A-Za-z ,.:!'-]*$/.test(sample) && sample.includes(" ");
  if (isSentence && /password|token|key|secret/i.test(sample)) return false;
  if (name.kind === "key") {
    const isId = /^(?:[\da-f]{40}|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})$/i.test(sample);
    if (isId && (loose || /^keys?$|session/i.test(name.text))) return false;
    return sample.length >= 16 && /^[\w+/=.:%~-]+$/.test(sample) && looksRandom(sample);
  }
  if (loose) return looksLikePassword(sample) && (name.kind === "password" || sample.length >= 10);
  if (name.kind === "password") return !/^(?:.{0,2}|\d{3})$/.test(sample);
  if (/^(?:token|credentials?|pass)$/i.test(name.text)) {
    return looksLikePassword(sample) || /^[\w-]{20}/.test(sample);
  }
  return sample.length >= 6 && !/^[\d,._]{1,11}$/.test(sample);
}
