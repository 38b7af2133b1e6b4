import { afterAll, expect, test } from "vitest";
import { bind } from "../../compute-node/src/stan/binding/bind.ts";
import { createRandom, makeRows, toCsv } from "../stan/fixtures.ts";
import { startParts } from "./support.ts";

const { open, stop } = startParts();
afterAll(stop);

async function sealedIn(rows, notes) {
  const { labels } = (await open(toCsv(rows), { notes })).dataset;
  return Object.fromEntries([...labels].filter(([, { kind }]) => kind !== "response"));
}

const series = (draw, count = 200) => makeRows(count, 5, (random) => ({ x: draw(random), y: draw(random) }));
const shifted = (rows, shift) => rows.map((row, at) => ({ before: rows[at - shift]?.y ?? "", ...row }));
const lag = (shift, more) => ({ before: { kind: "lag", response: "y", shift, ...more } });
const DRAWS = {
  real: ({ normal }) => normal(),
  rounded: ({ normal }) => Math.round(10 * normal()) / 10,
  count: ({ poisson }) => poisson(2),
  binary: ({ flip }) => flip(0.5),
  rare: ({ flip }) => flip(0.07),
  text: ({ flip }) => (flip(0.5) ? "wet" : "dry"),
};

test.each(Object.keys(DRAWS))(
  "copies, lags and leads of a %s response are sealed, and its look-alike is not",
  async (kind) => {
    for (const shift of [0, 1, 7, 52, -1])
      expect(await sealedIn(shifted(series(DRAWS[kind]), shift))).toEqual(lag(shift));
  },
);

test("a lag is found across the gaps that test rows leave, and in shuffled rows", async () => {
  const rows = shifted(series(DRAWS.real), 1);
  expect(await sealedIn(rows.filter((_, at) => at % 5 !== 0))).toEqual(lag(1));
  expect(await sealedIn(shifted(series(DRAWS.count), 1).filter((_, at) => at % 20 > 4))).toEqual(lag(1));
  const { uniform } = createRandom(9);
  const shuffled = rows
    .map((row) => [uniform(), row])
    .sort(([a], [b]) => a - b)
    .map(([, row]) => row);
  expect(await sealedIn(shuffled.slice(0, 150))).toEqual({ before: { kind: "sealed" } });
});

test("a panel's lag is followed within each unit", async () => {
  const panel = series(DRAWS.binary, 120).map((row, at) => ({ unit: `u${Math.floor(at / 3)}`, ...row }));
  const rows = panel.map((row, at) => ({ before: at % 3 === 0 ? 0 : panel[at - 1].y, ...row }));
  expect(await sealedIn(rows)).toEqual(lag(1, { within: "unit" }));
  const test = toCsv([0, 3, 1, 4].map((at) => rows[at]));
  const code = "data { int N_test; vector[N_test] before_test; }";
  const { labelSlots } = await bind({ mode: "evaluate", code, ...(await open(toCsv(rows), { test })) });
  expect([...labelSlots[0].sourceRows]).toEqual([-1, -1, 0, 1]);
});

test("features that merely resemble the response stay features", async () => {
  const rows = makeRows(300, 6, ({ normal, flip }, _, last) => {
    const [limit, y] = [normal(), flip(0.9) && last ? last.state : flip(0.5)];
    return { limit, time: Math.min(limit, normal()), baseline: flip(0.9) ? y : 1 - y, zero: 0, state: y };
  });
  expect(await sealedIn(rows, "response_cols: time, state")).toEqual({});
  expect(await sealedIn(rows, "response_col: time\nsealed_cols: limit")).toEqual({ limit: { kind: "sealed" } });
});

test("unrelated columns are not taken for lags, however small the table", async () => {
  for (let seed = 1; seed <= 80; seed++) {
    const draw = Object.values(DRAWS)[seed % 6];
    const rows = makeRows(4 + (seed % 40), seed, (random, at) => ({
      unit: at % 3,
      a: draw(random),
      b: draw(random),
      y: draw(random),
    }));
    expect(await sealedIn(rows), `seed ${seed}`).toEqual({});
  }
});
