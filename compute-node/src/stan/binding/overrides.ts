// Which entries of the `data` argument count.
import { FermiacError } from "../../../../src/protocol/errors.ts";
import { nearName } from "../../../../src/protocol/suggest.ts";
import { STAN_LINES } from "../../../../src/protocol/workflow.ts";
import { listNames, suggest } from "../../datasets/naming.ts";
import { quote } from "../../datasets/reader/source.ts";
import type { Declaration } from "../syntax/declarations.ts";
import { isTestName } from "./feeds.ts";
import type { BindRequest } from "./types.ts";

const TO_DECLARE = ` To add to them, pass stan_code with lines such as: ${STAN_LINES.predict}`;

export function readOverrides(
  request: BindRequest,
  declarations: Declaration[],
  /** The entries that are columns of a prediction's new rows. */
  cells: string[],
): { given: Map<string, unknown>; warnings: string[] } {
  const data = new Map(Object.entries(request.data ?? {}));
  const sealed = request.mode === "evaluate" ? [...data.keys()].find(isTestName) : undefined;
  if (sealed) {
    const hint = "The test rows come from the dataset alone. To predict for other rows, use predict.";
    throw new FermiacError("invalid_data", `data cannot set ${quote(sealed)} when a model is scored.`, hint, {
      variable: sealed,
    });
  }

  // One data object often serves several models, so a spare entry is an error only if it looks like a misspelt
  // variable.
  const declared = declarations.map(({ name }) => name);
  const notGiven = declared.filter((name) => !data.has(name));
  const spare = [...data.keys()].filter((name) => !declared.includes(name) && !cells.includes(name));
  const misspelt = spare.find((name) => request.mode === "predict" || nearName(name, notGiven, name.length / 4));
  if (misspelt !== undefined) {
    throw new FermiacError(
      "invalid_data",
      `data has ${quote(misspelt)}, which the data block does not declare.`,
      suggest(misspelt, declared, "variables") + (request.mode === "predict" ? TO_DECLARE : ""),
    );
  }

  const kept =
    request.mode === "predict" ? Object.entries(request.runData ?? {}).filter(([name]) => !isTestName(name)) : [];
  const warnings =
    spare.length > 0 ? [`The data block does not declare ${listNames(spare)}, so that part of data was not used.`] : [];
  return { given: new Map([...kept, ...Object.entries(request.bound ?? {}), ...data]), warnings };
}
