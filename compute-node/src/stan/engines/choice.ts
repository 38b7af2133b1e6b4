import { FermiacError } from "../../../../src/protocol/errors.ts";
import type { StanConfig } from "../../../../src/protocol/stan-config.ts";
import type { Engine, EnginePair } from "./engine.ts";
import type { Program } from "./types.ts";

export const unsupported = ({ reference }: EnginePair, reason: string): FermiacError =>
  new FermiacError("engine_unsupported", `${reason}.`, `Set config.engine to "auto" or "${reference.name}".`);

/** Throws if `config.engine` names an engine that cannot run the program. */
export function chooseEngine(engines: EnginePair, program: Program, config: StanConfig): [Engine, reason: string] {
  const { quick, reference } = engines;
  if (config.engine === reference.name) return [reference, "config.engine asks for it"];
  const objection = quick.objection(program, config);
  if (config.engine === quick.name) {
    if (objection && !objection.waivable) throw unsupported(engines, objection.reason);
    return [quick, "config.engine asks for it"];
  }
  return objection ? [reference, objection.reason] : [quick, `${quick.name} runs this program with no C++ build`];
}
