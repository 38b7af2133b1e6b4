// `npm run bench -- [NAME …]` runs test/bench/NAME.bench.ts, or all of them.
import { readdirSync } from "node:fs";
import { availableParallelism, cpus } from "node:os";
import { createBench } from "./harness.ts";

const known = readdirSync(import.meta.dirname).flatMap((file) => file.match(/.+(?=\.bench\.ts$)/) ?? []);
const asked = process.argv.slice(2);
const unknown = asked.find((name) => !known.includes(name));
if (unknown) throw new Error(`There is no benchmark ${unknown}. There are: ${known.join(", ")}.`);

const bench = createBench();
console.log(`${cpus()[0].model}, ${availableParallelism()} cores`);
for (const name of asked.length > 0 ? asked : known) {
  console.log(`\n${name}`);
  await (await import(`./${name}.bench.ts`)).default(bench);
}
console.log(bench.missed.length === 0 ? "\nEvery target was met." : `\nMissed:\n  ${bench.missed.join("\n  ")}`);
process.exit(0);
