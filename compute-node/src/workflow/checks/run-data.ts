// The data that a run was fitted to. It never holds a held-out label.
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { RUN_ASSETS } from "../../../../src/protocol/runs.ts";
import { notFinite } from "../../stan/binding/stan-data.ts";
import type { Numbers } from "../../stan/syntax/formulas.ts";

export interface RunData {
  /** As in Stan JSON. */
  json: Record<string, unknown>;
  /** Undefined for an unknown name, and for a tuple. */
  numbers(name: string): Numbers | undefined;
}

function toNumbers(value: unknown): Numbers | undefined {
  const dims: number[] = [];
  let inner = value;
  for (; Array.isArray(inner); inner = inner[0]) dims.push(inner.length);
  if (typeof inner === "object") return undefined;
  const cells = dims.length === 1 ? (value as unknown[]) : [value].flat(dims.length);
  const values = Float64Array.from(cells, (cell) => (typeof cell === "string" ? notFinite(cell) : Number(cell)));
  return { dims, values, isInt: values.every(Number.isInteger) };
}

export async function readRunData(folder: string): Promise<RunData> {
  const json: Record<string, unknown> = JSON.parse(await readFile(join(folder, RUN_ASSETS.data), "utf8"));
  const known = new Map<string, Numbers | undefined>();
  function numbers(name: string): Numbers | undefined {
    if (!known.has(name) && Object.hasOwn(json, name)) known.set(name, toNumbers(json[name]));
    return known.get(name);
  }
  return { json, numbers };
}
