import { FermiacError } from "../../../src/protocol/errors.ts";
import type { Run } from "../../../src/protocol/runs.ts";

export function requireStored({ withheld }: Run, name: string): void {
  if (!withheld.includes(name)) return;
  throw new FermiacError(
    "withheld_variable",
    `${name} is computed from the held-out labels, so it was never stored.`,
    "To see it for rows of your own, use predict.",
  );
}
