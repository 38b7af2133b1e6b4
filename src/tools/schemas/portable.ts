// Rewrites a JSON Schema in the keywords that OpenAI, Claude and Gemini share. Whatever was valid stays valid.

export interface Schema {
  type?: string | string[];
  description?: string;
  enum?: unknown[];
  anyOf?: Schema[];
  items?: Schema;
  properties?: Record<string, Schema>;
  required?: string[];
  additionalProperties?: Schema | boolean;
  [keyword: string]: unknown;
}

const ANY_TYPE = ["string", "number", "boolean", "array", "object"];
const RENAMED: Record<string, string> = { oneOf: "anyOf", exclusiveMinimum: "minimum", exclusiveMaximum: "maximum" };
const DROPPED = new Set(["propertyNames", "uniqueItems", "discriminator", "prefixItems", "const"]);

export const mapValues = <From, To>(record: Record<string, From>, change: (value: From, key: string) => To) =>
  Object.fromEntries(Object.entries(record).map(([key, value]) => [key, change(value, key)]));

export const isUntyped = (schema: Schema): boolean => !(schema.type || schema.anyOf || schema.allOf || schema.$ref);

function typeOf(value: unknown): string {
  if (value === null) return "null";
  if (Array.isArray(value)) return "array";
  return Number.isInteger(value) ? "integer" : typeof value;
}

function withSharedKeywords(given: Schema): Schema {
  const kept = Object.entries(given).filter(([keyword]) => !DROPPED.has(keyword));
  const schema: Schema = Object.fromEntries(kept.map(([keyword, value]) => [RENAMED[keyword] ?? keyword, value]));
  if ("const" in given) schema.enum = [given.const];
  if (Array.isArray(given.prefixItems)) {
    const isClosed = given.maxItems === given.prefixItems.length && given.prefixItems.length > 0;
    schema.items = isClosed && !given.prefixItems.some(isUntyped) ? { anyOf: given.prefixItems } : {};
  }
  return schema;
}

/** Gemini wants one `type` in each schema, so several become an `anyOf`. */
function withOneType(schema: Schema): Schema {
  const { type, enum: values, description, default: fallback, ...rest } = schema;
  const types = type ? [type].flat() : [...new Set(values?.map(typeOf))];
  if (types.length <= 1) return types[0] ? { ...schema, type: types[0] } : schema;
  const fits = (value: unknown, each: string) => each === typeOf(value) || each === typeof value;
  const anyOf: Schema[] = types.map((each) =>
    each === "null" ? { type: each } : { ...rest, type: each, enum: values?.filter((value) => fits(value, each)) },
  );
  return { description, default: fallback, anyOf: anyOf.filter((choice) => choice.enum?.length !== 0) };
}

/**
 * Every property gets a type, and every array its `items`. Items that may be anything stay untyped: only a recursive
 * schema could spell that out, and Claude and Gemini refuse some of those.
 */
export function portableSchema(given: Schema): Schema {
  const schema = withOneType(withSharedKeywords(given));
  const { type, anyOf, items = {}, properties, required = [], additionalProperties: others } = schema;
  if (anyOf) return { ...schema, anyOf: anyOf.map((choice) => typed(choice, true)) };
  if (type === "array") return { ...schema, items: portableSchema(items) };
  if (type !== "object") return schema;
  const isOpen = others ?? !properties;
  return {
    ...schema,
    properties: properties && mapValues(properties, (property, name) => typed(property, required.includes(name))),
    // Google's SDK fails on a boolean here. OpenAI's closes an object unless it says outright that it is open.
    additionalProperties: isOpen ? portableSchema(typeof others === "object" ? others : {}) : undefined,
  };
}

function typed(given: Schema, mayBeNull: boolean): Schema {
  const schema = portableSchema(given);
  if (!isUntyped(schema)) return schema;
  return { type: mayBeNull ? [...ANY_TYPE, "null"] : ANY_TYPE, items: {}, additionalProperties: {}, ...schema };
}
