import { asFields, type Fields } from "../base/json.ts";

const MAX_LENGTH = 80;

/**
 * The name under which `check` counts a record that gave no event, such as `system/turn_duration`.
 * A record with no type goes by its first key.
 */
export function recordType(record: Fields): string {
  const inner = asFields(record.payload ?? record.attachment ?? record.data);
  const names = [
    record.type ?? record.kind,
    record.subtype ?? inner.type,
    asFields(inner.item).type,
  ];
  const type = names.filter((name) => typeof name === "string").join("/");
  return (type || Object.keys(record)[0] || "{}").slice(0, MAX_LENGTH);
}
