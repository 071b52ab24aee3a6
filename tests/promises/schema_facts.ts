/** A JSON Schema as facts: the type or the choices of each key, and whether it is optional. */
export function* schemaFacts(path: string, schema): Generator<string> {
  const { anyOf, oneOf, properties = {}, required = [], items, additionalProperties } = schema;
  const members = anyOf ?? oneOf;
  if (members) {
    for (const member of members) yield* schemaFacts(path, member);
    return;
  }
  const choices = "const" in schema ? [schema.const] : schema.enum;
  const types = choices?.map((choice) => JSON.stringify(choice)) ?? [schema.type ?? "unknown"];
  for (const type of types.flat()) yield `${path}: ${type}`;
  if (items) yield* schemaFacts(`${path}[]`, items);
  if (additionalProperties?.type) yield* schemaFacts(`${path}.*`, additionalProperties);
  for (const [key, inner] of Object.entries(properties)) {
    yield* schemaFacts(`${path}.${key}`, inner);
    if (!required.includes(key)) yield `${path}.${key}: optional`;
  }
}
