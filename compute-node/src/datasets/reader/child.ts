// Does one piece of work away from the daemon. A refusal goes to stdout; a defect ends the process with an error.
import { json } from "node:stream/consumers";
import { FermiacError } from "../../../../src/protocol/errors.ts";
import { perform, type Work } from "./work.ts";

// The channel carries nothing: its closing means that the daemon was killed.
process.on("disconnect", () => process.exit(1)).channel?.unref();

try {
  await perform((await json(process.stdin)) as Work);
} catch (error) {
  if (!(error instanceof FermiacError)) throw error;
  process.stdout.write(JSON.stringify(error.toResult()));
}
