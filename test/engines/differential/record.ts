// Records CmdStan's side of the differential test, and from it the functions that stanli is trusted with:
//   node test/engines/differential/record.ts [--all]
// Only programs that are new or changed are run on CmdStan, unless --all is given.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { cacheFolder } from "../../../cli/bootstrap/paths.js";
import { libraryCalls } from "../../../compute-node/src/stan/engines/stanli/admission.ts";
import { startEngines } from "../support.ts";
import { CORPUS, differences, keyOf, observe, REFERENCE_FILE, readReference } from "./observe.ts";

const VERIFIED_FILE = join(
  import.meta.dirname,
  "../../../compute-node/src/stan/engines/stanli/verified-functions.json",
);

const earlier = process.argv.includes("--all") ? {} : readReference();
const stan = await startEngines({ folder: join(cacheFolder, "differential") });
const lines = [];
const verified = new Set();
for (const { name, code, tolerance } of CORPUS) {
  const seen = await observe(stan, "stanli", code);
  if (seen.declined) {
    console.log(`${name}: declined. ${seen.declined}`);
    continue;
  }
  const key = await keyOf(stan, code);
  const reference = earlier[name]?.key === key ? earlier[name] : { key, ...(await observe(stan, "cmdstan", code)) };
  lines.push(JSON.stringify([name, reference]));
  const found = differences(seen, reference, tolerance);
  console.log(`${name}: ${found.length === 0 ? "agrees" : `DIFFERS. ${found.slice(0, 8).join("; ")}`}`);
  const hasNumbers = [...seen.density, ...seen.outputs].some((row) => row !== "error");
  if (found.length > 0 || !hasNumbers) continue;
  for (const call of libraryCalls(await stan.engines.check("owner", code))) verified.add(call);
}
await stan.halt();
writeFileSync(REFERENCE_FILE, `${lines.join("\n")}\n`);
writeFileSync(VERIFIED_FILE, `${JSON.stringify([...verified].sort(), null, 2)}\n`);
