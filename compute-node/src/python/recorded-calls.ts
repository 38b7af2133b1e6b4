// The library calls that a workspace's cells depend on, because the cells use the objects that those calls made or changed.
import { z } from "zod";
import { OBJECT_ID } from "../../../src/protocol/objects.ts";
import { callSchema } from "../../../src/protocol/python.ts";

export const callEntrySchema = callSchema.extend({ at: z.number() });
export type LibraryCall = z.infer<typeof callEntrySchema>;

const idsIn = (text: string): string[] => text.match(/\bobj_[0-9a-f]{16}\b/g) ?? [];

export const handlesOf = (call: LibraryCall): string[] => idsIn(JSON.stringify(call));

export const isCall = (step: object): step is LibraryCall => "kwargs" in step;

/**
 * The cells and the calls that they need, in the order in which they ran. Any call that was given an object may have
 * changed it, or returned a part of it, so every call that is connected with a cell's object counts.
 */
export function withNeededCalls<Cell extends { code: string; at: number }>(
  cells: Cell[],
  calls: LibraryCall[],
): (Cell | LibraryCall)[] {
  const uses = calls.flatMap((call) => handlesOf(call).map((id) => ({ id, call })));
  const usesOf = Map.groupBy(uses, ({ id }) => id);
  const wanted = new Set(cells.flatMap(({ code }) => idsIn(code)));
  const needed = new Set<LibraryCall>();
  for (const id of wanted) {
    for (const { call } of usesOf.get(id) ?? []) {
      if (!needed.has(call)) for (const other of handlesOf(call)) wanted.add(other);
      needed.add(call);
    }
  }
  // The cells keep their own order, whatever the clock did between two starts of the node.
  const pending = calls.filter((call) => needed.has(call)).reverse();
  const steps: (Cell | LibraryCall)[] = [];
  for (const cell of cells) {
    for (let next = pending.at(-1); next && next.at < cell.at; next = pending.at(-1)) steps.push(...pending.splice(-1));
    steps.push(cell);
  }
  return [...steps, ...pending.reverse()];
}

function literal(value: unknown): string {
  if (value === null) return "None";
  if (typeof value === "boolean") return value ? "True" : "False";
  if (typeof value !== "object") return OBJECT_ID.test(String(value)) ? String(value) : JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map(literal).join(", ")}]`;
  const entries = Object.entries(value);
  if (entries.length === 1 && "$tuple" in value && Array.isArray(value.$tuple))
    return `tuple(${literal(value.$tuple)})`;
  return `{${entries.map(([key, item]) => `${literal(key)}: ${literal(item)}`).join(", ")}}`;
}

/** The call as a line of Python, in terms of call_helpers.py. */
export function sourceOf({ name, objectId, args, kwargs, resultId }: LibraryCall): string {
  const keywords = Object.keys(kwargs).length > 0 ? [`**${literal(kwargs)}`] : [];
  const given = [...(objectId ? [objectId] : []), JSON.stringify(name), ...args.map(literal), ...keywords].join(", ");
  return `${resultId ? `${resultId} = ` : ""}${objectId ? "call_object_method" : "call_function"}(${given})`;
}
