// The state folder is a small tmpfs in a mount namespace of the product's own, so the test needs no privileges.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { newFit } from "../faults/fits.ts";
import { eventually, fermiacArguments, temporaryFolder, usersOf } from "../support/product.ts";

const DISK_BYTES = 64 * 1024 * 1024;

test.runIf(process.platform === "linux")("a full disk is named, and deleting still works", async () => {
  const folder = temporaryFolder();
  const script = `mount -t tmpfs -o size=${DISK_BYTES} none "$0" && exec "$@" --state-dir "$0"`;
  const command = [process.execPath, ...fermiacArguments, "start", "--port", "0"];
  const child = spawn("unshare", ["--map-root-user", "--mount", "sh", "-c", script, folder, ...command]);
  onTestFinished(async () => {
    child.kill();
    await once(child, "exit");
    rmSync(folder, { recursive: true });
  });
  child.stderr.resume();
  await once(child.stdout, "data");
  const disk = join(`/proc/${child.pid}/root`, folder);
  const owner = usersOf(JSON.parse(readFileSync(join(disk, "instance.json"), "utf8")));
  const upload = (name) => owner.call("upload_dataset", { name, csv: `y\n${"1.5\n".repeat(20_000)}` });
  const fill = (name) => expect(() => writeFileSync(join(disk, name), Buffer.alloc(DISK_BYTES))).toThrow(/ENOSPC/);
  await upload("old");
  const { run_id } = await owner.call("fit_and_evaluate", newFit());

  fill("first");
  expect(await upload("new")).toMatchObject({ code: "disk_full" });
  fill("second");
  expect(await owner.call("delete_data", { run_id })).toMatchObject({ deleted: run_id });
  await eventually(async () => (await (await owner.fetch("/health")).json()).nodes === 1);
  fill("third");
  expect(await owner.call("fit_and_evaluate", newFit())).toMatchObject({ code: "disk_full" });
  fill("fourth");
  expect(await owner.call("delete_data", { dataset: "_uploaded/old" })).toMatchObject({ status: "ok" });

  for (const name of ["first", "second", "third", "fourth"]) rmSync(join(disk, name));
  await eventually(async () => (await upload("new")).status === "ok");
});
