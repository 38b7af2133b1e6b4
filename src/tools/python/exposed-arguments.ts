// From a served function's tool arguments to its keyword arguments.
import { z } from "zod";
import { FermiacError } from "../../protocol/errors.ts";
import type { FunctionTool } from "../../protocol/objects.ts";
import { portableSchema } from "../schemas/portable.ts";

/** A client with strict schemas sends `null` for all that it leaves out, so `None` is asked for by name. */
const PASS_NONE = "pass_none";
const passNoneSchema = z.array(z.string()).nullish();

type Json = Record<string, unknown>;

const isObject = (value: unknown): value is Json =>
  typeof value === "object" && value !== null && !Array.isArray(value);

export function listedSchema({ inputSchema, hasDefaults }: FunctionTool) {
  const passNone = { type: "array", items: { type: "string" }, description: "Arguments to set to None" };
  const common = { ...(hasDefaults && { [PASS_NONE]: passNone }), workspace: { type: "string" } };
  const added = Object.entries(common).filter(([name]) => !(name in inputSchema.properties));
  const properties = { ...inputSchema.properties, ...Object.fromEntries(added) };
  return { ...portableSchema({ ...inputSchema, properties }), type: inputSchema.type };
}

function parsedIfJson(value: unknown, type: unknown): unknown {
  if (typeof value !== "string" || (type !== "object" && type !== "array")) return value;
  try {
    return JSON.parse(value);
  } catch {
    return value;
  }
}

const choicesOf = (schema: unknown): Json[] =>
  isObject(schema) ? (Array.isArray(schema.anyOf) ? schema.anyOf.flatMap(choicesOf) : [schema]) : [];

/** Inside a record, such as a dataclass, `null` leaves out an optional field that cannot be `None`. */
function withoutNullFields(value: unknown, schema: unknown): unknown {
  const choices = choicesOf(schema);
  const items = choices.find((choice) => choice.items)?.items;
  if (Array.isArray(value)) return items ? value.map((item) => withoutNullFields(item, items)) : value;
  const { properties, required } = choices.find((choice) => choice.properties) ?? {};
  if (!isObject(value) || !isObject(properties)) return value;
  const isLeftOut = (key: string) =>
    Object.hasOwn(properties, key) &&
    !(Array.isArray(required) && required.includes(key)) &&
    choicesOf(properties[key]).every(({ type }) => type !== undefined && type !== "null");
  const kept = Object.entries(value).filter(([key, item]) => item !== null || !isLeftOut(key));
  return Object.fromEntries(kept.map(([key, item]) => [key, withoutNullFields(item, properties[key])]));
}

export function keywordArguments({ inputSchema, parameterNames = {} }: FunctionTool, args: Json): Json {
  const { properties, required } = inputSchema;
  const { [PASS_NONE]: passNone, ...rest } = args;
  const [given, nones] = PASS_NONE in properties ? [args, undefined] : [rest, parsedIfJson(passNone, "array")];
  const parsed = passNoneSchema.safeParse(nones);
  const twice = parsed.data?.find((key) => (given[key] ?? null) !== null);
  if (!parsed.success || twice) {
    const problem = twice ? `names ${twice}, which also has a value` : "is not a list of names";
    throw new FermiacError("invalid_arguments", `${PASS_NONE} ${problem}.`, 'Give it as in ["header"].');
  }
  const values = Object.entries(given)
    .filter(([key, value]) => value !== null || (Array.isArray(required) && required.includes(key)))
    .map(
      ([key, value]) => [key, withoutNullFields(parsedIfJson(value, properties[key]?.type), properties[key])] as const,
    );
  const all = [...values, ...(parsed.data ?? []).map((key) => [key, null] as const)];
  const parameters = new Map(Object.entries(parameterNames));
  return Object.fromEntries(all.map(([key, value]) => [parameters.get(key) ?? key, value]));
}
