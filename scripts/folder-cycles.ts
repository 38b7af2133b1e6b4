// Fails if folders that lie side by side import each other, directly or through others. Biome sees only cycles of files.
import { globSync, readFileSync } from "node:fs";
import { dirname, join, sep } from "node:path";

const root = join(import.meta.dirname, "..");

/** For each folder, the folders beside it that it imports, with one import as an example. */
const imports = new Map<string, Map<string, string>>();

for (const file of globSync("{src,cli,compute-node/src}/**/*.{ts,js}", { cwd: root })) {
  for (const [, path = ""] of readFileSync(join(root, file), "utf8").matchAll(/(?:from |import\()"(\.[^"]+)"/g)) {
    const target = join(dirname(file), path);
    const [from, to] = [dirname(file).split(sep), dirname(target).split(sep)];
    const depth = from.findIndex((name, i) => name !== to[i]) + 1;
    if (depth === 0 || depth > to.length) continue;
    const folder = join(...from.slice(0, depth));
    imports.set(folder, (imports.get(folder) ?? new Map()).set(join(...to.slice(0, depth)), `${file} → ${target}`));
  }
}

function importsLeadingTo(goal: string, folder: string, seen = new Set<string>()): string[] | undefined {
  for (const [next, example] of imports.get(folder) ?? []) {
    if (next === goal) return [example];
    const rest = !seen.has(next) && importsLeadingTo(goal, next, seen.add(next));
    if (rest) return [example, ...rest];
  }
  return undefined;
}

for (const folder of imports.keys()) {
  const cycle = importsLeadingTo(folder, folder);
  if (!cycle) continue;
  console.error(`${folder} is in a cycle of folders:\n  ${cycle.join("\n  ")}`);
  process.exitCode = 1;
}
