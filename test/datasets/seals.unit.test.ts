import { afterAll, describe, expect, test } from "vitest";
import { bind } from "../../compute-node/src/stan/binding/bind.ts";
import { parse } from "../../compute-node/src/stan/syntax/parse.ts";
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
  expect(await sealedIn(shuffled.slice(0, 150))).toEqual({ before: { kind: "computed", response: "y" } });
});

test("a panel's lag is followed within each unit", async () => {
  const panel = series(DRAWS.binary, 120).map((row, at) => ({ unit: `u${Math.floor(at / 3)}`, ...row }));
  const rows = panel.map((row, at) => ({ before: at % 3 === 0 ? 0 : panel[at - 1].y, ...row }));
  expect(await sealedIn(rows)).toEqual(lag(1, { within: "unit" }));
  const test = toCsv([0, 3, 1, 4].map((at) => rows[at]));
  const code = "data { int N_test; vector[N_test] before_test; }";
  const { labelSlots } = await bind({
    mode: "evaluate",
    program: { tree: parse(code) },
    ...(await open(toCsv(rows), { test })),
  });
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

const round = (value, places = 0) => Number(value.toFixed(places));
const sortedBy = (rows, name) => rows.toSorted((a, b) => a[name] - b[name]);
const sealedNames = async (rows, notes) => Object.keys(await sealedIn(rows, notes));

describe("a column computed from the response", () => {
  const FUNCTIONS = {
    logged: (y) => Math.log(y),
    "logged and rounded": (y) => round(Math.log10(y), 2),
    rounded: (y) => round(y),
    "rounded to five": (y) => 5 * round(y / 5),
    rescaled: (y) => 32 + 1.8 * y,
    inverted: (y) => 1000 / y,
    "squared about its middle": (y) => (y - 50) ** 2,
    "written as a price": (y) => `$${round(y, 2)}`,
    "cut in two": (y) => Number(y > 50),
    "binned by name": (y) => (y < 44 ? "low" : y < 56 ? "mid" : "high"),
    capped: (y) => Math.min(y, 55),
    ranked: (y, all) => all.filter((other) => other <= y).length,
  };
  test.each(Object.keys(FUNCTIONS))("is sealed: %s", async (kind) => {
    for (const count of [40, 300, 6000]) {
      if (kind === "ranked" && count > 300) continue;
      const rows = makeRows(count, count, ({ normal }) => {
        const x = normal();
        return { x, y: round(50 + 9 * x + normal(0, 4), 3) };
      });
      const all = rows.map(({ y }) => y);
      const table = rows.map((row) => ({ made: FUNCTIONS[kind](row.y, all), ...row }));
      expect(await sealedNames(table), `${count} rows`).toEqual(["made"]);
      if (kind !== "ranked") expect(await sealedNames(sortedBy(table, "y")), `${count} sorted`).toEqual(["made"]);
    }
  });

  test("is sealed when the response is a count or a class, or the table is tiny", async () => {
    const counts = makeRows(80, 1, ({ poisson, normal }) => ({ x: normal(), y: poisson(1.5) }));
    const made = counts.map((row) => ({ any: row.y > 0, logged: Math.log1p(row.y), ...row }));
    expect(await sealedNames(made)).toEqual(["any", "logged"]);
    expect(await sealedNames(counts.map(({ x, y }) => ({ x, code: 1 + (y % 2), y: y % 2 ? "a" : "b" })))).toEqual([
      "code",
    ]);
    expect(await sealedNames(counts.slice(0, 10).map(({ x }) => ({ twice: 2 * x, y: x })))).toEqual(["twice"]);
  });

  test("is sealed when it takes another column, or other rows, to give the response", async () => {
    const houses = makeRows(100, 2, ({ uniform, normal }) => {
      const area = round(40 + 100 * uniform(), 1);
      return { area, rooms: round(area / 30 + uniform()), y: round(area * normal(3000, 400)) };
    });
    expect(await sealedNames(houses.map((row) => ({ rate: round(row.y / row.area, 2), ...row })))).toEqual(["rate"]);
    expect(await sealedNames(houses.map((row) => ({ total: row.y + 9999 * row.rooms, ...row })))).toEqual(["total"]);
    const logged = houses.map((row) => ({ logged: round(Math.log(row.y / row.area / 3000), 4), ...row }));
    expect(await sealedNames(logged)).toContain("logged");
    const day = (days) => new Date(days * 86_400_000).toISOString().slice(0, 10);
    const stays = makeRows(60, 2, ({ poisson }) => ({ from: 19_000 + poisson(90), y: poisson(9) }));
    expect(await sealedNames(stays.map(({ from, y }) => ({ from: day(from), to: day(from + y), y })))).toEqual(["to"]);
    const walk = makeRows(150, 3, ({ normal }, t, last) => ({ t, x: normal(), y: (last?.y ?? 100) + normal() }));
    const total = (from, to) => (from < 0 ? NaN : walk.slice(from, to + 1).reduce((sum, { y }) => sum + y, 0));
    const table = walk.map((row, t) => ({
      change: row.y - total(t - 1, t - 1),
      percent: round(100 * (row.y / total(t - 1, t - 1) - 1), 3),
      weekly: round(total(t - 6, t) / 7, 3),
      running: total(0, t),
      ...row,
    }));
    expect(await sealedNames(table)).toEqual(["change", "percent", "weekly", "running"]);
  });

  test("is sealed when it marks censored rows", async () => {
    const rows = makeRows(50, 7, ({ flip, uniform }) => ({
      status: flip(0.5),
      censored: flip(0.5),
      time: uniform(),
      y: uniform(),
    }));
    expect(await sealedNames(rows)).toEqual(["censored"]);
    expect(await sealedNames(rows, "response_col: time")).toEqual(["status", "censored"]);
  });

  test("stays a feature under feature_cols", async () => {
    const rows = series(DRAWS.real).map((row) => ({ made: Math.exp(row.y), ...row }));
    expect(await sealedNames(rows, "feature_cols: made")).toEqual([]);
  });
});

describe("an honest feature", () => {
  test("may be the time of a rising series, in order or shuffled", async () => {
    const rising = makeRows(96, 4, ({ uniform }, t, last) => ({
      t: t + 1,
      year: 2000 + Math.floor(t / 12),
      hours: (last?.hours ?? 0) + 0.2 + uniform(),
      y: (last?.y ?? 10) + 1 + uniform(),
    }));
    expect(await sealedNames(rising)).toEqual([]);
    expect(await sealedNames(rising.filter((_, at) => at % 5 !== 2))).toEqual([]);
    expect(await sealedNames(rising.map((row) => ({ logged: Math.log(row.y), ...row })))).toEqual(["logged"]);
    expect(await sealedNames(rising.map((_, at) => rising[(at * 37) % 96]).map(({ t, y }) => ({ t, y })))).toEqual([]);
  });

  test("may be a factor of an experiment, however far it moves the response", async () => {
    const arms = makeRows(20, 1, ({ uniform }, at) => ({
      arm: "ab"[Math.floor(at / 10)],
      y: Math.floor(at / 10) + uniform(),
    }));
    const sweeps = makeRows(200, 1, ({ normal }, at) => ({ volts: 0.4 * (at % 5), y: 4 * (at % 5) + normal(0, 0.2) }));
    for (const rows of [arms, sweeps]) expect(await sealedNames(rows)).toEqual([]);
  });

  test("may be sorted, beside a sorted class", async () => {
    const rows = makeRows(120, 1, (_, at) => ({
      early: Number(at % 50 < 20),
      late: Number(at >= 85),
      y: Number(at >= 50),
    }));
    expect(await sealedNames(rows)).toEqual([]);
  });

  test("may have an effect that dwarfs the noise", async () => {
    for (let seed = 1; seed <= 15; seed++) {
      const count = [12, 30, 60, 200, 500][seed % 5];
      const designs = {
        line: ({ normal }) => ((x) => ({ x, y: 2 * x + normal(0, 0.1) }))(normal()),
        narrow: ({ normal }) => ((x) => ({ x, y: 1 + 2 * x + normal(0, 0.001) }))(normal()),
        groups: ({ normal }, at) => ({ group: "abc"[at % 3], y: 10 * (at % 3) + normal() }),
        doses: ({ normal }, at) => ({ dose: 2 ** (at % 4), y: 8 * (at % 4) + normal() }),
        grid: ({ normal }, at) => ({ x: at / 10, z: at % 2, y: at + normal(0, 0.05) }),
        separated: ({ normal }) => ((x) => ({ x, y: Number(x > 0) }))(normal()),
      };
      for (const [name, row] of Object.entries(designs))
        expect(await sealedNames(makeRows(count, seed, row)), `${name}, seed ${seed}`).toEqual([]);
    }
  });
});
