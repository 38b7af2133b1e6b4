import { jsonSchema } from "../src/tools/listing.ts";
import { tools } from "../src/tools/table.ts";
import type { Tool } from "../src/tools/tool.ts";

interface Schema {
  type?: string | string[];
  description?: string;
  default?: unknown;
  const?: unknown;
  enum?: unknown[];
  anyOf?: Schema[];
  items?: Schema;
  properties?: Record<string, Schema>;
  required?: string[];
}

const code = (value: unknown): string => `\`${typeof value === "string" && value ? value : JSON.stringify(value)}\``;
const row = (cells: string[]): string =>
  `| ${cells.map((cell) => cell.replaceAll("|", "\\|").replaceAll("\n", " ")).join(" | ")} |`;

function typeName(schema: Schema): string {
  if (schema.enum) return schema.enum.map(code).join(", ");
  if (schema.anyOf) return [...new Set(schema.anyOf.map(typeName))].join(" or ");
  if (schema.items) return `list of ${typeName(schema.items)}`;
  return [schema.type ?? "any"].flat().join(" or ");
}

function argumentRows({ properties = {}, required = [] }: Schema, prefix = ""): string[] {
  return Object.entries(properties).flatMap(([name, field]) => {
    const fallback = required.includes(name)
      ? "required"
      : field.default === undefined || field.properties
        ? ""
        : code(field.default);
    return [
      row([code(prefix + name), typeName(field), fallback, field.description ?? ""]),
      ...argumentRows(field, `${prefix}${name}.`),
    ];
  });
}

function resultLine(output: Schema): string {
  const fields = Object.assign({}, ...(output.anyOf ?? [output]).map(({ properties }) => properties)) as Record<
    string,
    Schema
  >;
  const named = Object.entries(fields).map(
    ([name, { description }]) => code(name) + (description ? ` (${description.replace(/\.$/, "")})` : ""),
  );
  return `Result: ${named.join(", ") || output.description?.replace(/\.$/, "") || "an object"}.`;
}

function section({ name, description, input, output }: Tool): string {
  const rows = argumentRows(jsonSchema(input, "input"));
  const table = [row(["Argument", "Type", "Default", "Notes"]), row(["---", "---", "---", "---"]), ...rows].join("\n");
  return [
    `## ${name}`,
    description,
    ...(rows.length > 0 ? [table] : []),
    resultLine(jsonSchema(output, "output")),
  ].join("\n\n");
}

export function toolReference(): string {
  const introduction =
    "`npm run generate` writes this page from the tool table. Each tool is served over MCP, as `POST /v1/tools/{name}` " +
    "and as `fermiac call NAME JSON`. [Interfaces](interfaces.md) has the rules that they all share.";
  return `${["# Tools", introduction, ...Array.from(tools.values(), section)].join("\n\n")}\n`;
}
