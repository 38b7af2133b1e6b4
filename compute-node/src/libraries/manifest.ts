// The folder that `fermiac generate` writes and `fermiac start` serves.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { FermiacError } from "../../../src/protocol/errors.ts";
import { functionToolSchema } from "../../../src/protocol/objects.ts";

export const MANIFEST_FILE = "tools.json";
export const OWN_TOOLS_FILE = "custom_tools.py";
export const REQUIREMENTS_FILE = "requirements.txt";

const manifestSchema = z.strictObject({
  version: z.literal(1),
  /** Scripts that the definitions call into, relative to the folder. */
  scripts: z.array(z.string()).default([]),
  tools: z.array(functionToolSchema),
});
export type Manifest = z.infer<typeof manifestSchema>;

export function readManifest(folder: string): Manifest {
  const path = join(folder, MANIFEST_FILE);
  try {
    return manifestSchema.parse(JSON.parse(readFileSync(path, "utf8")));
  } catch (error) {
    const reason = error instanceof z.ZodError ? z.prettifyError(error) : (error as Error).message;
    throw new FermiacError("invalid_manifest", `${path} cannot be read:\n${reason}`, "Fix it, or generate it again.");
  }
}

export function readRequirements(folder: string): string[] {
  const path = join(folder, REQUIREMENTS_FILE);
  const lines = existsSync(path) ? readFileSync(path, "utf8").split("\n") : [];
  return lines.map((line) => line.replace(/(^|\s)#.*/s, "").trim()).filter(Boolean);
}
