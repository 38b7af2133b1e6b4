// Programs in the many styles that assistants write. Each file's first line names its data below, and a row count.
// Those in `later/` were written after the tuning, and not used for it.
import { globSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";

const logistic = (value) => 1 / (1 + Math.exp(-value));
const effect = (group) => Math.sin(3 * group);

/** The response of a row, given its features and the row before. */
const RESPONSES = {
  line: ({ normal, flip }, { x, z }) => normal(1 + 2 * x - 0.5 * z, flip(0.1) ? 1.5 : 0.6),
  curve: ({ normal }, { x }) => normal(3 * logistic(2 * x), 0.3),
  kink: ({ normal }, { x }) => normal(x + 2 * Math.max(0, x - 0.3), 0.4),
  grouped: ({ normal }, { x, group }) => normal(effect(group) + (1 + 0.5 * effect(2 * group)) * x, 1.5),
  mixture: ({ normal, flip }) => normal(flip(0.4) ? -2 : 2, 0.8),
  series: ({ normal }, _, before) => normal(0.6 * (before?.y ?? 0), 1),
  positive: ({ normal }, { x, z }) => Math.exp(normal(0.4 * x - 0.2 * z, 0.6)),
  proportion: ({ normal }, { x, z }) => logistic(normal(0.6 * x - 0.3 * z, 0.5)),
  binary: ({ flip }, { x, z, group }) => flip(logistic(x - z + 0.7 * effect(group))),
  trials: ({ flip }, { x }) => [1, 2, 3, 4, 5].reduce((hits) => hits + flip(logistic(0.7 * x)), 0),
  count: ({ normal, poisson }, { x, group }) => poisson(Math.exp(normal(1 + 0.4 * x + 0.4 * effect(group), 0.5))),
  inflated: ({ flip, poisson }, { x }) => (flip(0.3) ? 0 : poisson(Math.exp(1 + 0.3 * x))),
  ordinal: ({ normal }, { x }) => 2 + Math.sign(Math.trunc(normal(x, 1.2))),
};

export const PROGRAMS = ["tuned", "later"].flatMap((set) =>
  globSync(join(import.meta.dirname, "stan-programs", set, "*.stan"))
    .sort()
    .map((path) => {
      const code = readFileSync(path, "utf8");
      const [, data, rows] = code.match(/^\/\/ (\w+), (\d+) rows/);
      return { name: basename(path, ".stan"), set, code, rows: Number(rows), y: RESPONSES[data] };
    }),
);
