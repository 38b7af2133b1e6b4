// Schemas for constrained decoding, where each object is closed and each property required. A value of free form, such
// as `kwargs`, has no such schema, so it travels as JSON text.
import { isUntyped, mapValues, type Schema } from "./portable.ts";

const AS_TEXT = "As JSON text.";

const isRecord = ({ type, properties = {}, additionalProperties }: Schema): boolean =>
  type === "object" && Object.keys(properties).length > 0 && !additionalProperties;

/** A record is not of free form, whatever its properties are: each of those is judged alone. */
function isFreeForm(schema: Schema): boolean {
  if (schema.anyOf) return schema.anyOf.some(isFreeForm);
  if (schema.type === "array") return isFreeForm(schema.items ?? {});
  if (schema.type === "object") return !isRecord(schema);
  return isUntyped(schema) || typeof schema.type !== "string";
}

function strictProperty(schema: Schema, isRequired: boolean): Schema {
  const asText = isFreeForm(schema);
  const fallback = schema.default === undefined ? "" : `(default ${JSON.stringify(schema.default)})`;
  const description = [asText && AS_TEXT, schema.description, fallback].filter(Boolean).join(" ") || undefined;
  const own = asText ? { type: "string" } : strictValue(schema);
  const choices = own.anyOf ?? [own];
  if (isRequired || choices.some(({ type }) => type === "null")) return { ...own, description };
  return { anyOf: [...choices, { type: "null" }], description };
}

function strictValue(schema: Schema): Schema {
  if (schema.anyOf) return { anyOf: schema.anyOf.map(strictValue) };
  if (schema.type === "object") return strictSchema(schema);
  return { type: schema.type, enum: schema.enum, items: schema.items && strictValue(schema.items) };
}

/** `schema` is a tool's portable one. `null` stands for an optional argument that is left out. */
export function strictSchema({ properties = {}, required = [] }: Schema): Schema & { type: "object" } {
  return {
    type: "object",
    properties: mapValues(properties, (property, name) => strictProperty(property, required.includes(name))),
    required: Object.keys(properties),
    additionalProperties: false,
  };
}

/** Text that is not JSON is taken as it is, since a model often leaves the quotes off a name or an object's id. */
function parsedText(value: unknown): unknown {
  try {
    return typeof value === "string" ? JSON.parse(value) : value;
  } catch {
    return value;
  }
}

/** Turns a value that follows `strictSchema(schema)` into one that follows `schema`. */
export function fromStrict(value: unknown, schema: Schema): unknown {
  const choices = schema.anyOf ?? [schema];
  if (Array.isArray(value)) {
    const items = choices.find((choice) => choice.items)?.items ?? {};
    return value.map((item) => fromStrict(item, items));
  }
  if (typeof value !== "object" || value === null) return value;
  const keys = Object.keys(value);
  const records = choices.flatMap(({ properties }) => (properties ? [new Map(Object.entries(properties))] : []));
  const properties = records.find((record) => keys.every((key) => record.has(key))) ?? records[0];
  return mapValues(value as Record<string, unknown>, (item, key) => {
    const property = properties?.get(key);
    if (!property) return item;
    return isFreeForm(property) ? parsedText(item) : fromStrict(item, property);
  });
}
