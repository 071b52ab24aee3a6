import { InputError } from "../base/errors.ts";
import { quote } from "../base/text.ts";
import type { Handle } from "../store/handle.ts";
import { EXPORT_FORMATS, type ExportFormat } from "./export_formats.ts";
import { markdownOf } from "./markdown.ts";
import { pageOf } from "./page.ts";

/** The form of an export: by default Markdown, with common secrets masked. */
export type ExportOptions = { format?: ExportFormat; redact?: boolean };

/** Gives the export in pieces, since a whole one can be longer than a string. */
export async function exportSession(
  handle: Handle,
  options: ExportOptions,
): Promise<Iterable<string>> {
  const { format = "md" } = options;
  if (!EXPORT_FORMATS.includes(format)) {
    const choices = EXPORT_FORMATS.join(", ");
    throw new InputError(`Cannot export as ${quote(format)}: choose one of ${choices}`);
  }
  const masks = options.redact !== false;
  if (format === "atif") {
    const { atifOf } = await import("./atif/trajectory.ts");
    return await atifOf(handle, masks);
  }
  const page = await pageOf(handle, masks);
  if (format === "md") return markdownOf(page);
  const { htmlOf } = await import("./html.ts");
  return htmlOf(page, await page.outline());
}
