import { appendFileSync, mkdtempSync, readdirSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { notebookText } from "../../compute-node/src/python/notebook.ts";
import { openRecord } from "../../compute-node/src/python/record.ts";

function newRecord(bytes) {
  const folder = mkdtempSync(join(tmpdir(), "fermiac-test-"));
  const record = openRecord(folder, (error) => expect.unreachable(String(error)), bytes);
  onTestFinished(() => {
    record.close();
    rmSync(folder, { recursive: true });
  });
  const add = (code, status = "ok", stdout = code) => {
    record.start({ id: code, code, autoImport: true, timeoutSeconds: 1 });
    record.end(code, { result: { status, stdout, stderr: "", result: null } }, false);
  };
  return { folder, record, add };
}
const codeOf = (cells) => cells.map(({ code }) => code);

test.each([
  ["a b! c", "a c"],
  ["a reset b", "b"],
  ["a reset", "a"],
  ["a reset b! reset", "a"],
  ["a reset replay b", "a b"],
  ["a reset b reset c replay d", "c d"],
])("after %j a replay runs %j", async (history, replayed) => {
  const { record, add } = newRecord();
  for (const step of history.split(" ")) {
    if (step === "reset" || step === "replay") record.note(step);
    else add(step, step.endsWith("!") ? "error" : "ok");
  }
  expect(codeOf(await record.cellsToReplay())).toEqual(replayed.split(" "));
});

test("large outputs push out old outputs, and no code", async () => {
  const { folder, record, add } = newRecord({ cells: 100_000, outputs: 10_000 });
  for (let n = 0; n < 100; n++) add(`${n}`, "ok", `${n}`.padEnd(1000));
  expect(readdirSync(folder).reduce((sum, name) => sum + statSync(join(folder, name)).size, 0)).toBeLessThan(40_000);
  const [note, ...cells] = JSON.parse(
    (await Array.fromAsync(notebookText(record, await record.cells(), ""))).join(""),
  ).cells;
  expect([note.source, cells.length, cells[0].outputs]).toEqual([expect.stringContaining("oldest outputs"), 100, []]);
  expect(cells.slice(-9).map(({ outputs }) => outputs[0].text.trim())).toEqual(
    cells.slice(-9).map(({ source }) => source),
  );
});

test("a replay whose first cells are gone is refused, until a reset starts afresh", async () => {
  const { record, add } = newRecord({ cells: 1000, outputs: 1000 });
  for (let n = 0; n < 100; n++) add(`${n}`);
  await expect(record.cellsToReplay()).rejects.toMatchObject({ code: "record_incomplete" });
  record.note("reset");
  add("new");
  expect(codeOf(await record.cellsToReplay())).toEqual(["new"]);
});

test("a line cut short spoils no other, and a later version is refused", async () => {
  const { folder, record, add } = newRecord();
  add("a");
  appendFileSync(join(folder, "cells.jsonl"), '\n{"event":"sta');
  add("b");
  expect(codeOf(await record.cells())).toEqual(["a", "b"]);
  appendFileSync(join(folder, "cells.jsonl"), '\n{"version":2}');
  await expect(record.cells()).rejects.toMatchObject({ code: "version_conflict" });
});
