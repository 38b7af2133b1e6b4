import { z } from "zod";
import { FermiacError } from "../protocol/errors.ts";
import { LIMITS } from "../protocol/limits.ts";
import { didYouMean } from "../protocol/suggest.ts";

const SHOWN_PROBLEMS = 5;

const isObject = (value: unknown): value is Record<string, unknown> => typeof value === "object" && value !== null;

export function checkDepth(value: unknown, depth = 0): void {
  if (!isObject(value)) return;
  if (depth >= LIMITS.jsonDepth) {
    throw new FermiacError(
      "too_deep",
      `The arguments are nested past the limit of ${LIMITS.jsonDepth} levels.`,
      "Flatten them.",
    );
  }
  for (const inner of Array.isArray(value) ? value : Object.values(value)) checkDepth(inner, depth + 1);
}

function unwrap(schema: unknown): unknown {
  if (schema instanceof z.ZodPipe) return unwrap(schema.in instanceof z.ZodTransform ? schema.out : schema.in);
  const inner = schema instanceof z.ZodType && "innerType" in schema.def ? schema.def.innerType : undefined;
  return inner ? unwrap(inner) : schema;
}

function fieldsAt(schema: unknown, path: PropertyKey[]): Record<PropertyKey, unknown> {
  const own = unwrap(schema);
  const shape: Record<PropertyKey, unknown> = own instanceof z.ZodObject ? own.shape : {};
  return path[0] === undefined ? shape : fieldsAt(shape[path[0]], path.slice(1));
}

/** Parses fields that a client sent as JSON text, and drops a null that stands for a field left out. */
function coerceFields(schema: unknown, args: Record<string, unknown>): Record<string, unknown> {
  const fields = fieldsAt(schema, []);
  const coerced = { ...args };
  for (const [name, field] of Object.entries(fields)) {
    const value = args[name];
    if (value === null && field instanceof z.ZodType && !field.safeParse(null).success) delete coerced[name];
    const bare = unwrap(field);
    if (bare instanceof z.ZodObject && isObject(value)) coerced[name] = coerceIfObject(bare, value);
    if (typeof value !== "string" || ![z.ZodObject, z.ZodRecord, z.ZodArray].some((type) => bare instanceof type))
      continue;
    try {
      coerced[name] = JSON.parse(value);
    } catch (error) {
      throw new FermiacError(
        "invalid_arguments",
        `${name} is text but not JSON: ${(error as Error).message}`,
        `Pass ${name} as a JSON value.`,
      );
    }
    checkDepth(coerced[name], 1);
    if (bare instanceof z.ZodObject) coerced[name] = coerceIfObject(bare, coerced[name]);
  }
  return coerced;
}

const coerceIfObject = (schema: unknown, value: unknown): unknown =>
  isObject(value) && !Array.isArray(value) ? coerceFields(schema, value) : value;

function describe(issue: z.core.$ZodIssue, schema: z.ZodType): string {
  const place = z.core.toDotPath(issue.path);
  if (issue.code === "unrecognized_keys") {
    const known = Object.keys(fieldsAt(schema, issue.path));
    const what = place ? `setting in ${place}` : "argument";
    return issue.keys
      .slice(0, SHOWN_PROBLEMS)
      .map((key) => `Unknown ${what}: ${key.slice(0, 100)}.${didYouMean(key, known)}`)
      .join(" ");
  }
  if (issue.code === "invalid_type" && issue.input === undefined) return `${place} is missing.`;
  return `${place || "The arguments"}: ${issue.message.replace(/\.$/, "")}.`;
}

export function parseArguments<Args>(tool: string, schema: z.ZodType<Args>, args: unknown): Args {
  const parsed = schema.safeParse(coerceIfObject(schema, args ?? {}), { reportInput: true });
  if (parsed.success) return parsed.data;
  const problems = parsed.error.issues.slice(0, SHOWN_PROBLEMS).map((issue) => describe(issue, schema));
  const [first] = parsed.error.issues;
  const place = first?.code === "unrecognized_keys" ? first.path : [];
  const names = Object.keys(fieldsAt(schema, place));
  throw new FermiacError(
    "invalid_arguments",
    problems.join(" "),
    `${z.core.toDotPath(place) || tool} takes ${names.join(", ") || "no arguments"}.`,
  );
}
