import { spawn } from "node:child_process";
import { once } from "node:events";
import { lutimesSync, mkdtempSync, readlinkSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { ownStamp, tryLock, withLock } from "../../compute-node/src/lock.js";

const folder = mkdtempSync(join(tmpdir(), "fermiac-lock-"));
const DEAD = `${process.pid}-0`;
afterAll(() => rmSync(folder, { recursive: true }));

test("of several processes that find a dead holder at once, one gets the lock", async () => {
  const paths = Array.from({ length: 400 }, (_, at) => join(folder, `race-${at}`));
  for (const path of paths) symlinkSync(DEAD, path);
  const code = `const { tryLock } = await import("${new URL("../../compute-node/src/lock.js", import.meta.url)}");
    process.on("message", (paths) => process.send(paths.filter((path) => tryLock(path) === null)));
    process.send("ready");`;
  const rivals = [1, 2, 3].map(() =>
    spawn(process.execPath, ["--input-type=module", "--eval", code], { stdio: [0, 1, 2, "ipc"] }),
  );
  const answers = () => Promise.all(rivals.map(async (rival) => (await once(rival, "message"))[0]));
  await answers();
  for (const rival of rivals) rival.send(paths);
  const won = (await answers()).flat();
  for (const rival of rivals) rival.kill();
  expect(won.sort()).toEqual(paths.sort());
});

test("a takeover under way is left alone, and one that died is taken over too", () => {
  const path = join(folder, "takeover");
  symlinkSync(DEAD, path);
  symlinkSync(ownStamp, `${path}.takeover`);
  expect([tryLock(path), readlinkSync(path)]).toEqual([process.pid, DEAD]);
  rmSync(`${path}.takeover`);
  symlinkSync(DEAD, `${path}.takeover`);
  expect([tryLock(path), readlinkSync(path)]).toEqual([null, ownStamp]);
});

test("a holder on another machine keeps the lock for as long as it refreshes it", () => {
  const path = join(folder, "shared");
  symlinkSync("12-34@another-machine", path);
  expect(tryLock(path)).toBe(12);
  lutimesSync(path, 0, 0);
  expect(tryLock(path)).toBe(null);
});

test("work under one lock does not overlap, and a failure frees it", async () => {
  const events = [];
  const work = () =>
    withLock(join(folder, "work"), async () => {
      events.push("start");
      await new Promise(setImmediate);
      events.push("end");
      throw new Error("failed");
    });
  await Promise.allSettled([work(), work()]);
  expect(events).toEqual(["start", "end", "start", "end"]);
});
