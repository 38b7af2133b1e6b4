// Values from the `data` argument.

import { listNames } from "../../datasets/naming.ts";
import { clip, quote } from "../../datasets/reader/source.ts";
import type { Declaration } from "../syntax/declarations.ts";
import type { Numbers } from "../syntax/formulas.ts";
import { badData, locateIn } from "./checks.ts";
import { type Coder, daysOf } from "./codes.ts";
import { isTestName } from "./feeds.ts";
import { NEW_LEVELS_HINT } from "./from-columns.ts";
import { notFinite } from "./stan-data.ts";

const NOT_FINITE = /^([+-]?)(?:inf|infinity)$|^nan$/i;

export function dimsOf(json: unknown): number[] {
  const dims: number[] = [];
  for (let inner = json; Array.isArray(inner); inner = inner[0]) dims.push(inner.length);
  return dims;
}

/** How the column behind a variable reads what the caller gives for it. */
export interface Reading {
  coder?: Coder;
  /** The caller listed the levels, and so may also give their codes. */
  isStated?: boolean;
  isDate?: boolean;
}

/** Finds the level that a text or a number stands for, by its index. Undefined for a number that can only be a code. */
export function createLevelFinder(levels: string[], isStated = false): (item: string | number) => number | undefined {
  const byText = new Map(levels.map((level, at) => [level, at]));
  const byNumber = Map.groupBy(levels.keys(), (at) => Number(levels[at]));
  const areIds = !isStated && !byNumber.has(NaN);
  return (item) => {
    if (typeof item === "string") return byText.get(item.normalize()) ?? -1;
    const [only, another] = byNumber.get(item) ?? [];
    return another !== undefined ? -1 : (only ?? (areIds ? -1 : undefined));
  };
}

export function readGiven(declaration: Declaration, json: unknown, { coder, isStated, isDate }: Reading = {}): Numbers {
  const { name, scalar } = declaration;
  const dims = dimsOf(json);
  const locate = locateIn(name, dims);
  const findLevel = createLevelFinder(coder?.levels ?? [], isStated);
  const values: number[] = [];

  function codeOf(item: string | number, { levels, first }: Coder): number {
    const at = findLevel(item);
    if (at === undefined) return Number(item);
    const place = `${locate(values.length)} is ${typeof item === "string" ? quote(item) : item}`;
    if (at < 0) {
      const advice = isTestName(name) ? ` ${NEW_LEVELS_HINT}` : "";
      throw badData(declaration, `${place}, which is not a level.`, `The levels are ${listNames(levels)}.${advice}`);
    }
    const coded = typeof item === "number" ? levels[item - first] : undefined;
    if (coded === undefined || coded === levels[at]) return at + first;
    throw badData(
      declaration,
      `${place}, which is ambiguous: it is a level, and also the code of the level ${quote(coded)}.`,
      `Write levels as text: ${quote(levels[at] ?? "")}.`,
    );
  }

  function numberOf(item: unknown): number {
    if (coder && (typeof item === "string" || typeof item === "number")) return codeOf(item, coder);
    if (typeof item === "number") return item;
    if (typeof item === "string" && isDate && !Number.isNaN(daysOf(item))) return daysOf(item);
    if (typeof item === "string" && NOT_FINITE.test(item)) return notFinite(item);
    const hint =
      item === null
        ? "Stan takes no missing values: leave the row out."
        : "Give numbers, without quotes; write true and false as 1 and 0.";
    throw badData(declaration, `${locate(values.length)} is ${clip(JSON.stringify(item))}, not a number.`, hint);
  }

  function walk(item: unknown, path: number[]): void {
    const size = dims[path.length];
    if (size === undefined) return void values.push(numberOf(item));
    if (!Array.isArray(item) || item.length !== size) {
      const has = Array.isArray(item) ? `has ${item.length} values` : "is not a list";
      throw badData(
        declaration,
        `${name}[${path.join(", ")}] ${has}, but the first has ${size}.`,
        "Give every row the same length.",
      );
    }
    if (path.length === dims.length - 1) for (const inner of item) values.push(numberOf(inner));
    else for (const [at, inner] of item.entries()) walk(inner, [...path, at + 1]);
  }

  walk(json, []);
  return { dims, values: Float64Array.from(values), isInt: scalar === "int" };
}
