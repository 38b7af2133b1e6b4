import { glob } from "node:fs/promises";
import { basename } from "node:path";
import { PRODUCT } from "../../../../src/protocol/product.ts";
import type { ComputeNode } from "../../service.ts";

/** Of what makes a run's draws, from the installers' own records. */
export async function readVersions({ settings }: ComputeNode): Promise<Record<string, string>> {
  const records = ["conda-meta/cmdstan-[0-9]*.json", "lib/python3.*/site-packages/stanli-*.dist-info"];
  const paths = await Array.fromAsync(glob(records, { cwd: settings.environment }));
  return {
    fermiac: PRODUCT.version,
    ...Object.fromEntries(paths.map((path) => basename(path, ".dist-info").split("-", 2))),
  };
}
