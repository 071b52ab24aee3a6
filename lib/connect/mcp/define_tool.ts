import * as z from "zod";
import { InputError } from "../../base/errors.ts";
import { describeZodError } from "../../base/zod_error.ts";
import type { Tool, ToolCall } from "./types.ts";

/** A tool, with the schema that an MCP server needs beside the JSON one that hosts get. */
export type DefinedTool = Tool & { schema: z.ZodObject };

interface Definition<Shape extends z.ZodRawShape> {
  name: string;
  title: string;
  description: string;
  input: Shape;
  readOnly?: boolean;
  run(input: z.infer<z.ZodObject<Shape>>, call: ToolCall): Promise<string>;
}

/** Whatever goes wrong in a tool is told to the model, which can often put it right. */
export function defineTool<Shape extends z.ZodRawShape>(
  definition: Definition<Shape>,
): DefinedTool {
  const { name, title, description, readOnly = false, run } = definition;
  const schema = z.object(definition.input);
  return {
    name,
    title,
    description,
    schema,
    inputSchema: z.toJSONSchema(schema, { io: "input" }) as Tool["inputSchema"],
    // A sandboxed Codex runs a tool unasked only if it has these.
    annotations: { readOnlyHint: readOnly, destructiveHint: false, openWorldHint: false },
    async call(input, call) {
      try {
        const { data, error } = schema.safeParse(input ?? {});
        if (error) throw new InputError(`Cannot call ${name}: ${describeZodError(error)}`);
        return { text: await run(data, call), isError: false };
      } catch (error) {
        call.signal?.throwIfAborted();
        return { text: error instanceof Error ? error.message : `${error}`, isError: true };
      }
    },
  };
}
