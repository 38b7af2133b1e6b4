// Does one piece of work away from the daemon. A refusal goes to stdout; a defect ends the process with an error.
import { json } from "node:stream/consumers";
import { FermiacError } from "../../../../src/protocol/errors.ts";
import { perform, type Work } from "./work.ts";

try {
  await perform((await json(process.stdin)) as Work);
} catch (error) {
  if (!(error instanceof FermiacError)) throw error;
  process.stdout.write(JSON.stringify(error.toResult()));
}
