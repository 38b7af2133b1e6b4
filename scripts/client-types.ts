import { compile } from "json-schema-to-typescript";
import { jsonSchema } from "../src/tools/listing.ts";
import { tools } from "../src/tools/table.ts";

const record = (properties: Record<string, object>) => ({
  type: "object" as const,
  properties,
  required: Object.keys(properties),
  additionalProperties: false,
});

export function clientTypes(): Promise<string> {
  const shapes = Array.from(tools.values(), ({ name, input, output }) => [
    name,
    record({ input: jsonSchema(input, "input"), output: jsonSchema(output, "output") }),
  ]);
  // Descriptions are in docs/tools.md; here they would triple the file.
  const schema = JSON.parse(JSON.stringify(record(Object.fromEntries(shapes))), (key, value) =>
    key === "description" && typeof value === "string" ? undefined : value,
  );
  return compile(schema, "Tools", {
    bannerComment: "// Made from the tool table by `npm run generate`.",
    ignoreMinAndMaxItems: true,
    style: { printWidth: 120, objectWrap: "collapse" },
  });
}
