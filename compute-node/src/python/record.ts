// The cells that a workspace has run. Outputs and library calls are kept apart, so that they never push code out.
import { join } from "node:path";
import { z } from "zod";
import { FermiacError } from "../../../src/protocol/errors.ts";
import type { Reply } from "../../../src/protocol/replies.ts";
import { callEntrySchema, handlesOf, type LibraryCall } from "./recorded-calls.ts";
import { RotatingLog } from "./rotating-log.ts";

/** Each log holds between this and twice this of its latest entries. */
const RECORD_BYTES = { cells: 8 * 1024 * 1024, outputs: 16 * 1024 * 1024, calls: 4 * 1024 * 1024 };

const startSchema = z.object({
  event: z.literal("start"),
  id: z.string(),
  code: z.string(),
  autoImport: z.boolean(),
  timeoutSeconds: z.number(),
  /** When it began, which places it among the library calls. */
  at: z.number().default(0),
});
/** `raised` is an exception of the code's own. `stopped` is a time-out, a cancel or the kernel's end. */
const endSchema = z.object({
  event: z.literal("end"),
  outcome: z.enum(["succeeded", "raised", "stopped"]),
  imports: z.array(z.string()),
});
const eventSchema = z.discriminatedUnion("event", [
  startSchema,
  endSchema,
  z.object({ event: z.enum(["reset", "replay"]) }),
]);

const outputSchema = z.object({
  id: z.string(),
  stdout: z.string(),
  stderr: z.string(),
  result: z.string().nullable(),
  message: z.string().optional(),
  images: z.array(z.object({ mimeType: z.string(), data: z.string() })).optional(),
});
export type CellOutput = z.infer<typeof outputSchema>;

type CellStart = Omit<z.infer<typeof startSchema>, "event">;

export interface Cell extends CellStart, Omit<z.infer<typeof endSchema>, "event"> {
  /** The user cleared the variables between the last cell and this one. A loss of them does not count. */
  followsReset: boolean;
  /** The cell before it failed, and may have set variables first. */
  followsFailure: boolean;
}

/** It never goes back while the node runs, and tells apart two events of one millisecond. */
const now = (): number => performance.timeOrigin + performance.now();

const textOf = (value: unknown): string | undefined => (typeof value === "string" ? value : undefined);

export type CellRecord = ReturnType<typeof openRecord>;

/** Opens a workspace's record of cells. A failed write goes to `onFailure`, since it must not fail the call. */
export function openRecord(folder: string, onFailure: (error: unknown) => void = () => {}, bytes = RECORD_BYTES) {
  const events = new RotatingLog(join(folder, "cells.jsonl"), eventSchema, bytes.cells);
  const outputs = new RotatingLog(join(folder, "outputs.jsonl"), outputSchema, bytes.outputs);
  const calls = new RotatingLog(join(folder, "calls.jsonl"), callEntrySchema, bytes.calls);

  function append<Entry>(log: RotatingLog<Entry>, entry: Entry): void {
    try {
      log.append(entry);
    } catch (error) {
      onFailure(error);
    }
  }

  /** Oldest first. A cell with no end is still running, or ended with the node. */
  async function read(): Promise<{ cells: Cell[]; toReplay: Cell[]; isReplayWhole: boolean }> {
    const cells: Cell[] = [];
    let toReplay: Cell[] = [];
    let isReplayWhole = !events.hasDropped;
    let [followsReset, isCleared] = [false, false];
    for await (const entry of events.entries()) {
      const last = cells.at(-1);
      if (entry.event === "start") {
        const followsFailure = !followsReset && last !== undefined && last.outcome !== "succeeded";
        cells.push({ ...entry, outcome: "stopped", imports: [], followsReset, followsFailure });
        followsReset = false;
      } else if (entry.event !== "end") {
        followsReset = isCleared = entry.event === "reset";
      } else if (last) {
        [last.outcome, last.imports] = [entry.outcome, entry.imports];
        if (last.outcome !== "succeeded") continue;
        // Until a cell succeeds after it, a reset can be undone by a replay.
        if (isCleared) [toReplay, isReplayWhole, isCleared] = [[], true, false];
        toReplay.push(last);
      }
    }
    return { cells, toReplay, isReplayWhole };
  }

  return {
    start: (cell: Omit<CellStart, "at">): void => append(events, { event: "start", ...cell, at: now() }),

    /** Keeps a call that succeeded, if it made or used a handle. */
    addCall({ name, objectId, args, kwargs }: Omit<LibraryCall, "at">, { result }: Reply): void {
      const call = { name, objectId, args, kwargs, resultId: textOf(result.object_id), at: now() };
      if (result.status === "ok" && handlesOf(call).length > 0) append(calls, call);
    },

    end(id: string, { result, images }: Reply, wasStopped: boolean): void {
      const outcome = wasStopped ? "stopped" : result.status === "ok" ? "succeeded" : "raised";
      const imports = Array.isArray(result.auto_imports_added) ? result.auto_imports_added.map(String) : [];
      append(events, { event: "end", outcome, imports });
      const [stdout, stderr, message] = [String(result.stdout), String(result.stderr), textOf(result.message)];
      append(outputs, { id, stdout, stderr, result: textOf(result.result) ?? null, message, images });
    },

    note: (event: "reset" | "replay"): void => append(events, { event }),

    cells: async (): Promise<Cell[]> => (await read()).cells,
    calls: (): Promise<LibraryCall[]> => Array.fromAsync(calls.entries()),
    outputs: (): AsyncGenerator<CellOutput> => outputs.entries(),
    dropped: () => ({ cells: events.hasDropped, outputs: outputs.hasDropped }),

    /** The cells that succeeded since the user last cleared the variables. */
    async cellsToReplay(): Promise<Cell[]> {
      const { toReplay, isReplayWhole } = await read();
      if (isReplayWhole) return toReplay;
      const message = "The workspace has run more code than its record holds, so its first cells cannot run again.";
      throw new FermiacError("record_incomplete", message, "export_notebook has the latest cells.");
    },

    close(): void {
      events.close();
      outputs.close();
      calls.close();
    },
  };
}
