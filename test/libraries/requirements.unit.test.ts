import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { parseRequirement } from "../../compute-node/src/packages/requirements.ts";
import { gpuMounts } from "../../compute-node/src/sandbox/gpu.ts";

test.each([
  ["Scikit_Image", "scikit-image"],
  [" pint >= 0.24, <1 ", "pint>=0.24,<1"],
  ["dask[array, dataframe]==2025.*", "dask[array,dataframe]==2025.*"],
  ["thing.whl", "thing-whl"],
])("%j is the requirement %j", (text, requirement) => expect(parseRequirement(text)).toBe(requirement));

test.each(["", ".", "../x", "/x", "-e x", "--index-url=x", "x @ file:///x", "git+ssh://x", "x y", "x\n-r y", "x;y"])(
  "%j is refused",
  (text) => expect(() => parseRequirement(text)).toThrow("not the name of a package"),
);

test("nothing that is accepted looks like an option, a path or a URL", async () => {
  const texts = fc.string({ unit: fc.constantFrom(..."ab1.-_/:@ =<[],\n"), maxLength: 6 });
  const accepted = (await fc.sample(texts, { seed: 1, numRuns: 5000 })).flatMap((text) => {
    try {
      return [parseRequirement(text)];
    } catch {
      return [];
    }
  });
  expect(accepted.length).toBeGreaterThan(50);
  expect(accepted.filter((each) => /^[-.]|[/:@\s]/.test(each))).toEqual([]);
});

test("--gpu mounts the GPUs' devices and no others", () => {
  const root = mkdtempSync(join(tmpdir(), "fermiac-test-"));
  onTestFinished(() => rmSync(root, { recursive: true }));
  mkdirSync(join(root, "dev/dri"), { recursive: true });
  for (const name of ["nvidia0", "nvidiactl", "dri/renderD128", "dri/card0", "sda"])
    writeFileSync(join(root, "dev", name), "");
  const devices = ["dri/renderD128", "nvidia0", "nvidiactl"].map((name) => join(root, "dev", name));
  expect(gpuMounts(root)).toEqual(devices.flatMap((path) => ["--dev-bind-try", path, path]));
});
