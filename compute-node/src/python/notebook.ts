// Writes a workspace's record as a Jupyter notebook, in version 4.5 of nbformat.
import { createWriteStream, readFileSync } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { newFileKey } from "../../../src/protocol/names.ts";
import { pythonSourceFolder } from "../folders.ts";
import type { ComputeNode, Job } from "../service.ts";
import { type Cell, type CellOutput, type CellRecord, openRecord } from "./record.ts";
import { isCall, sourceOf, withNeededCalls } from "./recorded-calls.ts";
import { workspaceFolders } from "./workspace-folders.ts";

const METADATA = {
  kernelspec: { name: "python3", display_name: "Python 3", language: "python" },
  language_info: { name: "python" },
};
/** With these, `jupyter execute` and nbconvert go past a cell that raised, and leave out one that never ended. */
const TAGS = { succeeded: [], raised: ["raises-exception"], stopped: ["skip-execution"] };
const USES_HELPERS = /\b(load_dataset|save_dataset|load_run)\b/;
/** Nothing may come before these in their cell: a cell magic, pasted code that is indented or has prompts, a future. */
const MUST_BE_FIRST = /^\s*%%|^\n*[ \t]|^>>> |\b__future__\b/;

const helpersIn = (file: string) => readFileSync(join(pythonSourceFolder, "fermiac/cells", file), "utf8");

const markdownCell = (source: string) => ({ cell_type: "markdown", metadata: {}, source });
const codeCell = (source: string) => ({ cell_type: "code", metadata: {}, source, execution_count: null, outputs: [] });

function outputsOf({ stdout, stderr, result, message, images = [] }: CellOutput, cell: Cell, count: number): object[] {
  const [, ename = "Stopped", evalue = message] =
    (cell.outcome === "raised" && message?.match(/^(\w+):? ?(.*)/s)) || [];
  return [
    stdout && { output_type: "stream", name: "stdout", text: stdout },
    stderr && !message && { output_type: "stream", name: "stderr", text: stderr },
    result !== null && {
      output_type: "execute_result",
      execution_count: count,
      metadata: {},
      data: { "text/plain": result },
    },
    ...images.map(({ mimeType, data }) => ({ output_type: "display_data", metadata: {}, data: { [mimeType]: data } })),
    message && { output_type: "error", ename, evalue, traceback: stderr.trimEnd().split("\n") },
  ].filter((output) => typeof output === "object");
}

function noteOnDropped(record: CellRecord): string | undefined {
  const { cells, outputs } = record.dropped();
  if (cells || outputs) return `The record is full, and no longer holds the oldest ${cells ? "cells" : "outputs"}.`;
  return undefined;
}

/** Outputs are read one at a time, since together they can be large. */
async function* notebookCells(record: CellRecord, cells: Cell[], origin: string): AsyncGenerator<object> {
  const note = noteOnDropped(record);
  if (note) yield markdownCell(note);
  if (cells.some(({ code }) => USES_HELPERS.test(code))) {
    yield codeCell(helpersIn("remote_helpers.py").replace('"http://127.0.0.1:8765"', () => JSON.stringify(origin)));
  }
  const steps = withNeededCalls(cells, await record.calls());
  if (steps.some(isCall)) yield codeCell(helpersIn("call_helpers.py"));
  const ids = new Set(cells.map(({ id }) => id));
  await using outputs = record.outputs();
  let next = await outputs.next();
  let count = 0;
  for (const cell of steps) {
    if (isCall(cell)) {
      yield codeCell(sourceOf(cell));
      continue;
    }
    count += 1;
    while (!next.done && !ids.has(next.value.id)) next = await outputs.next();
    ids.delete(cell.id);
    if (cell.followsReset && count > 1) yield markdownCell("*The variables were cleared here.*");
    // A cell that is left out of a rerun still made its imports, and later cells count on them.
    const importsApart = cell.imports.length > 0 && (cell.outcome === "stopped" || MUST_BE_FIRST.test(cell.code));
    if (importsApart) yield codeCell(cell.imports.join("\n"));
    yield {
      ...codeCell([...(importsApart ? [] : cell.imports), cell.code].join("\n")),
      metadata: { tags: TAGS[cell.outcome] },
      execution_count: count,
      outputs: next.value?.id === cell.id ? outputsOf(next.value, cell, count) : [],
    };
  }
}

export async function* notebookText(record: CellRecord, cells: Cell[], origin: string): AsyncGenerator<string> {
  yield `{"nbformat": 4, "nbformat_minor": 5, "metadata": ${JSON.stringify(METADATA)}, "cells": [`;
  let count = 0;
  for await (const cell of notebookCells(record, cells, origin)) {
    yield `${count > 0 ? "," : ""}\n${JSON.stringify({ id: `cell-${++count}`, ...cell })}`;
  }
  yield "\n]}\n";
}

export async function exportNotebook({ folders, hub }: ComputeNode, workspace: string, job: Job) {
  const record = openRecord(workspaceFolders(folders, job.user, workspace).record);
  const cells = await record.cells();
  await using scratch = await folders.scratch();
  const path = join(scratch.path, "notebook");
  await pipeline(notebookText(record, cells, job.origin), createWriteStream(path));
  const link = await hub.putFile(newFileKey(job.user, `${workspace}.ipynb`, { workspace }), path, job.signal);
  return { status: "ok" as const, url: job.origin + link, cells: cells.length, note: noteOnDropped(record) };
}
