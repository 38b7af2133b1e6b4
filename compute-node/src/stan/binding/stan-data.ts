import { writeFile } from "node:fs/promises";
import type { Numbers } from "../syntax/formulas.ts";

/** Tuples and complex numbers are passed on as the caller wrote them. */
export type StanValue = Numbers | { json: unknown };
export type StanData = ReadonlyMap<string, StanValue>;

const VALUES_A_CHUNK = 32_768;

/** The look-up that `evaluate` takes. */
export const numbersIn =
  (data: StanData) =>
  (name: string): Numbers | undefined => {
    const value = data.get(name);
    return value && "values" in value ? value : undefined;
  };

const spell = (value: number): number | string => (Number.isFinite(value) ? value : String(value).replace("inity", ""));

/** The value of "Inf", "-infinity", "NaN" or any other spelling that Stan's JSON takes. */
export const notFinite = (text: string): number => Number(text.replace(/inf.*/i, "Infinity"));

function nest(dims: number[], values: Float64Array, from: number, count: number): unknown[] {
  const [length = 0, ...inner] = dims;
  const stride = dims.reduce((product, size) => product * size, 1);
  const items: unknown[] = [];
  for (let at = from, left = count; left > 0; at += stride, left--) {
    items.push(dims.length === 0 ? spell(values[at] ?? NaN) : nest(inner, values, at, length));
  }
  return items;
}

function* valueChunks(value: StanValue): Generator<string> {
  if ("json" in value) return yield JSON.stringify(value.json);
  const {
    dims: [length, ...inner],
    values,
  } = value;
  if (length === undefined) return yield JSON.stringify(spell(values[0] ?? NaN));
  if (values.length === 0) return yield "[]";
  const stride = values.length / length;
  const step = Math.ceil(VALUES_A_CHUNK / stride);
  for (let row = 0; row < length; row += step) {
    const text = JSON.stringify(nest(inner, values, row * stride, Math.min(step, length - row)));
    yield `${row === 0 ? "[" : ","}${text.slice(1, -1)}`;
  }
  yield "]";
}

/** Stan's JSON, in pieces large enough to write quickly and small enough to hold. */
export function* stanJsonChunks(data: StanData): Generator<string> {
  let pending = "{";
  let separator = "";
  for (const [name, value] of data) {
    pending += `${separator}"${name}":`;
    separator = ",";
    for (const chunk of valueChunks(value)) {
      pending += chunk;
      if (pending.length < VALUES_A_CHUNK) continue;
      yield pending;
      pending = "";
    }
  }
  yield `${pending}}`;
}

export const writeStanData = (path: string, data: StanData): Promise<void> => writeFile(path, stanJsonChunks(data));
