import type { ZodError } from "zod";

/** The first thing that a zod schema found wrong, with the name of its field. */
export function describeZodError({ issues: [{ path, message }] }: ZodError): string {
  const detail = message.replace(/^Invalid (input|option): /, "");
  const cause = detail.charAt(0).toLowerCase() + detail.slice(1);
  return path.length > 0 ? `field "${path.join(".")}": ${cause}` : cause;
}
