import * as fc from "fast-check";
import { afterAll, describe, expect, test } from "vitest";
import { suggestDataBlock } from "../../compute-node/src/datasets/data-block.ts";
import { bind } from "../../compute-node/src/stan/binding/bind.ts";
import { fillSlots, realLabels } from "../../compute-node/src/stan/binding/labels.ts";
import { stanJsonChunks } from "../../compute-node/src/stan/binding/stan-data.ts";
import { declarationsIn } from "../../compute-node/src/stan/syntax/declarations.ts";
import { parse } from "../../compute-node/src/stan/syntax/parse.ts";
import { refusalOf, startParts } from "./support.ts";

const { open, datasets, stop } = startParts();
afterAll(stop);

const TRAIN = "site,group_id,x,y\nb,1,0.5,1\na,2,1.5,0\nb,2,2.5,3\n";
const TEST = "site,group_id,x,y\nc,4,7.5,77\na,1,8.5,88\n";
const json = (data) => JSON.parse([...stanJsonChunks(data)].join(""));

/** Evaluates when there are test rows, and samples when there are none. */
async function bound(declarations, { train = TRAIN, test, notes, rest = "", ...request } = {}) {
  const { dataset, heldOut } = train ? await open(train, { test, notes }) : {};
  const code = `data { ${declarations} } ${rest}`;
  const binding = await bind({
    mode: heldOut ? "evaluate" : "sample",
    program: { tree: parse(code) },
    dataset,
    heldOut,
    ...request,
  });
  return { ...binding, heldOut, json: json(binding.data) };
}
const both = (type, stem) =>
  ["train", "test"].map((rows) => `${type.replace("#", `N_${rows}`)} ${stem}_${rows};`).join(" ");
const SIZES = "int N_train; int N_test;";

describe("names", () => {
  test("every way of declaring a column binds", async () => {
    const { json, columns } = await bound(`int<lower=0> N_train, N; // }
      vector<lower=0>[N_train] x_train; array[N] real x; /* ; */ row_vector[N] y, y_train; array[N] int group;`);
    const [x, y] = [
      [0.5, 1.5, 2.5],
      [1, 0, 3],
    ];
    expect(json).toEqual({ N_train: 3, N: 3, x_train: x, x, y, y_train: y, group: [1, 2, 2] });
    expect(columns).toEqual({ x_train: "x", x: "x", y: "y", y_train: "y", group: "group_id" });
  });

  test("the response is the one named, else y, else the last column", async () => {
    const block = "int N_train; vector[N_train] y_train;";
    expect(await bound(block, { train: "y,z\n1,2\n" })).toMatchObject({ json: { y_train: [1] }, responses: ["y"] });
    expect((await bound(block, { train: "a,b\n1,2\n" })).json.y_train).toEqual([2]);
    expect((await bound(block, { train: "a,b\n1,2\n", notes: "- **response_col:** `a`\r\n" })).json.y_train).toEqual([
      1,
    ]);
    expect(await refusalOf(bound(block, { train: "a,b\n1,2\n", notes: "response_cols: a, b" }))).toMatch(
      /columns "a", "b"/,
    );
  });

  test("columns renames, builds matrices and orders levels, and data overrides", async () => {
    const { json, coding } = await bound(
      "int N; int K; int L; matrix[N, K] X; array[N] int<upper=L> place; vector[N] y; real c;",
      {
        columns: { X: ["x", "group_id"], place: { column: "site", levels: ["z", "b", "a"] } },
        data: { y: [9, 8, "NaN"], c: "-inf" },
      },
    );
    expect(json).toEqual({
      N: 3,
      K: 2,
      L: 3,
      X: [
        [0.5, 1],
        [1.5, 2],
        [2.5, 2],
      ],
      place: [2, 3, 2],
      y: [9, 8, "NaN"],
      c: "-Inf",
    });
    expect(coding.levels).toEqual({ site: ["z", "b", "a"] });
  });

  test("under sample the test variables are empty, with or without a dataset", async () => {
    const block = "int N_test; matrix[N_test, 2] X_test; array[N_test] int y_test;";
    for (const train of [TRAIN, null])
      expect((await bound(block, { train })).json).toEqual({ N_test: 0, X_test: [], y_test: [] });
  });

  test("the suggested block binds, whatever the columns are called or hold", async () => {
    const header = "N,Body mass (g),Body-mass g,体重,pre_test,team_id,gap,half,site,y\n";
    const { dataset, heldOut } = await open(`${header}1,2,3,4,a,1,,1,a,5\n6,7,8,9,b,2,1,2,b,10\n`, {
      test: `${header}1,2,3,4,c,9,1,1.5,,5\n`,
    });
    const code = await suggestDataBlock(dataset, heldOut);
    const { columns } = await bind({ mode: "evaluate", program: { tree: parse(code) }, dataset, heldOut });
    expect([...new Set(Object.values(columns))]).toEqual(
      dataset.train.names.filter((name) => !["gap", "site"].includes(name)),
    );
  });
});

describe("groups", () => {
  test("codes and counts cover the test features", async () => {
    const { json, coding } = await bound(
      `${SIZES} int S; int G; ${both("array[#] int<lower=1, upper=S>", "site")} ${both("array[#] int<lower=1, upper=G>", "group")}`,
      { test: TEST },
    );
    expect(json).toMatchObject({ S: 3, G: 4, site_train: [2, 1, 2], site_test: [3, 1], group_test: [4, 1] });
    expect(coding).toMatchObject({ levels: { site: ["a", "b", "c"] }, counts: { N_train: 3, S: 3, G: 4 } });
  });

  test("J counts group, or else the only int array that is no response", async () => {
    expect((await bound("int N, J; array[N] int site, group, y;", { train: TRAIN.replace("b,2", "b,5") })).json.J).toBe(
      5,
    );
    expect((await bound("int N, J; array[N] int site, y;")).json.J).toBe(2);
    expect(await refusalOf(bound("int N, J; array[N] int a, b;", { train: "a,b,y\n1,2,3\n" }))).toMatch(
      /^J is declared/,
    );
  });

  test("stated levels recode numbers and booleans too", async () => {
    const columns = { site: { levels: [205, 101] }, ok: { levels: ["true", "false"] } };
    const { json } = await bound("int N; array[N] int site, ok;", {
      train: "site,ok,y\n101,TRUE,1\n205,FALSE,2\n",
      columns,
    });
    expect(json).toMatchObject({ site: [2, 1], ok: [1, 2] });
  });

  test("a team has one code at home and away", async () => {
    const train = "home,away,y\nAyr,Bath,1\nCork,Ayr,2\n";
    expect((await bound("int N, J; array[N] int<lower=1, upper=J> home, away;", { train })).json).toEqual({
      N: 2,
      J: 3,
      home: [1, 3],
      away: [2, 1],
    });
  });

  test("an ordinal model must state the order", async () => {
    const request = { train: "x,y\n1,low\n2,high\n", rest: "model { y ~ ordered_logistic(eta, c); }" };
    expect(await refusalOf(bound("int N; array[N] int y;", request))).toMatch(/order of the levels/);
    const columns = { y: { levels: ["low", "high"] } };
    expect((await bound("int N; array[N] int y;", { ...request, columns })).json.y).toEqual([1, 2]);
  });
});

describe("nothing is coerced", () => {
  const counts = (k) => bound("array[3] int k;", { train: null, data: { k } });
  test("an int array", async () => {
    expect(await refusalOf(counts([2, "many", 4]))).toMatch(/k\[2\].*"many"/);
    expect(await refusalOf(counts([2, 2.5, 4]))).toMatch(/k\[2\].*2\.5, not a whole number/);
    expect((await counts(JSON.parse("[1.0, 2.0, 3e0]"))).json.k).toEqual([1, 2, 3]);
    expect((await bound("int N; array[N] int y;", { train: "y\n1.0\n2.0\n" })).json.y).toEqual([1, 2]);
  });

  test.each([
    ["int N; array[N] int y;", { train: "y\n2\nmany\n4\n" }, /y\[2\] \(column "y", row 2\) is "many"/],
    ["int N; array[N] int x;", {}, /x\[1\] \(column "x", row 1\) is 0.5, not a whole/],
    ["int N; array[N] int y;", { train: "y\n3000000000\n" }, /32-bit/],
    ["int N; vector[N] x;", { train: "x,y\n1,1\n,2\n" }, /x\[2\].*row 2\) is missing/],
    ["int N; vector[N] site;", {}, /site\[1\].*"b", not a number/],
    ["int N; array[N] int x;", { train: "x,y\nEU,1\nNA,2\n" }, /"NA", which may mean a missing/],
    ["int N; vector<upper=N - 1>[N] y;", {}, /y\[3\].*is 3, above its bound upper=N - 1 \(2\)/],
    ["int N; vector[N] x; vector<lower=x>[N] y;", {}, /y\[2\].*below its bound lower=x \(1.5\)/],
    ["int N; vector[N + 1] y;", {}, /size \[N \+ 1 = 4\], but its value has size \[3\]/],
    ["int N; vector[N] Site;", {}, /Site is declared.*Did you mean "site"/],
    ["int N, K; array[N] int<lower=0, upper=K> group;", {}, /^K is declared/],
    ["int N; vector[N] x;", { columns: { x: "z" } }, /"z", which is not a column/],
    ["int N; vector[N] x;", { columns: { z: "x" } }, /entry for "z"/],
    ["int N; array[N] int site;", { columns: { site: { levels: ["b"] } } }, /row 2\) is "a", not one of the levels/],
    ["int N_train;", { data: { n_train: 2 } }, /Did you mean "N_train"/],
    ["matrix[2, 2] m;", { data: { m: [[1, 2], [3]] } }, /m\[2\] has 1 values/],
    [
      "int N; matrix[N, 10001] X;",
      { train: `y\n${"1\n".repeat(10_000)}`, columns: { X: Array(10_001).fill("y") } },
      /limit of 100000000/,
    ],
    ["real c;", { data: { c: [1] } }, /declared with a single number/],
    ["real c;", { data: { c: null } }, /c is null/],
    [SIZES, { test: TEST, data: { N_test: 1 } }, /cannot set "N_test"/],
    ["int N;", { notes: "response_col: z" }, /names "z" under response_cols/],
    ["int N;", { notes: "max_evaluations: few" }, /not a whole number/],
  ])("%s (%#)", async (block, request, cause) => expect(await refusalOf(bound(block, request))).toMatch(cause));

  test("a Data Interface is checked against the columns", async () => {
    const admit = async (block) =>
      datasets.checkUpload(
        (await open(TRAIN, { notes: `## Data Interface\n\`\`\`stan\n${block}\n\`\`\`` })).dataset.ref,
        {},
      );
    expect((await admit("int N_train; real scale; vector[N_train] x_train;")).profile.rows).toBe(3);
    expect(await refusalOf(admit("data { int N_train; vector[N_train] z_train; }"))).toMatch(/Data Interface.*z_train/);
    expect(await refusalOf(admit("int N; array[N] int x;"))).toMatch(/Data Interface.*not a whole number/);
  });
});

describe("labels", () => {
  const block = `${SIZES} vector<upper=80>[N_test] z_test; matrix[N_test, 2] X_test;`;
  const columns = { z: "y", X: ["x", "y"] };

  test("reach no variable until they are unsealed, under whatever name", async () => {
    const binding = await bound(block.replace("80", "90"), { test: TEST, columns });
    expect(binding.json).toMatchObject({
      z_test: ["NaN", "NaN"],
      X_test: [
        [7.5, "NaN"],
        [8.5, "NaN"],
      ],
    });
    expect(
      binding.labelSlots.map(({ variable, offset, upper, training }) => [variable, offset, [...upper], [...training]]),
    ).toEqual([
      ["z_test", 0, [90, 90], [1, 0, 3]],
      ["X_test", 1, [Infinity, Infinity], [1, 0, 3]],
    ]);
    expect(json(fillSlots(binding, () => [5, 6])).X_test).toEqual([
      [7.5, 5],
      [8.5, 6],
    ]);
    expect(json(await realLabels(binding, binding.heldOut))).toMatchObject({
      z_test: [77, 88],
      X_test: [
        [7.5, 77],
        [8.5, 88],
      ],
    });
    await expect(binding.heldOut.feature("y")).rejects.toThrow();
  });

  test.each(["88", "-3.5", "", "secret", '"1,5"', "1e999"])(
    "a label of %j changes nothing outside the sealed pass",
    async (label) => {
      const seen = async (test) => {
        const { json, coding, columns: fed, labelSlots, warnings } = await bound(block, { test, columns });
        return { json, coding, fed, labelSlots, warnings };
      };
      expect(await seen(TEST.replace("77", label))).toEqual(await seen(TEST));
    },
  );

  test("a label that breaks its declaration fails only when unsealed, and is not quoted", async () => {
    const binding = await bound(block, { test: TEST, columns });
    await expect(realLabels(binding, binding.heldOut)).rejects.toThrow(/^The labels do not fit their declarations\.$/);
  });

  test("text labels add no level", async () => {
    const request = { train: "x,y\n1,cat\n2,dog\n", test: "x,y\n3,ant\n" };
    const { json, coding } = await bound(`${SIZES} int K; ${both("array[#] int<lower=1, upper=K>", "y")}`, request);
    expect([json.K, coding.levels]).toEqual([2, { y: ["cat", "dog"] }]);
  });

  test.each([
    ["c,4,7.5,77\na,1,8.5,88\n", /no header/],
    [`${TEST}77,88\n`, /2 fields on line 4/],
    [TEST.replace("7.5", "seventy-seven"), /test row 1\) is missing or of another type/],
    [TEST, /test row 1\) is above its bound upper=5/],
  ])("a fault in the test file quotes no cell (%#)", async (test, cause) => {
    const refusal = await refusalOf(bound(`${SIZES} vector<upper=5>[N_test] x_test;`, { test }));
    expect(refusal).toMatch(cause);
    expect(refusal).not.toMatch(/7|88|seventy/);
  });
});

test("a prediction keeps the run's coding and takes its test rows from the caller", async () => {
  const block = `${SIZES} int S; real c; ${both("array[#] int<lower=1, upper=S>", "site")} ${both("vector[#]", "y")} vector[N_test] x_test;`;
  const { coding } = await bound(block, { test: TEST, data: { c: 1 } });
  const predict = (data) => bound(block, { mode: "predict", coding, runData: { c: 1 }, data });
  const { json, labelSlots } = await predict({ site_test: ["c", "a", 2], x_test: [1, 2, 3] });
  expect(json).toMatchObject({ N_test: 3, S: 3, c: 1, site_train: [2, 1, 2], site_test: [3, 1, 2] });
  expect(labelSlots.map(({ variable }) => variable)).toEqual(["y_test"]);
  expect(await refusalOf(predict({ site_test: ["d"], x_test: [1] }))).toMatch(/"d", which is not a level/);
  expect(await refusalOf(predict({ site_test: ["a"] }))).toMatch(/x_test needs the column "x"/);
  expect(await refusalOf(predict({ x_new: [1] }))).toMatch(/"x_new"/);
});

describe("declarations", () => {
  test("sizes follow Stan's arithmetic", async () => {
    const sizes = {
      "7 / 2": 3,
      "N %/% 2 * 2": 2,
      "(N > 2 ? 1 : 5)": 1,
      "max(k) - k[1]": 3,
      "-N + 2 * (N + 1)": 5,
      "size(k) % 2": 0,
    };
    for (const [size, length] of Object.entries(sizes)) {
      const given = (count) =>
        bound(`int N; array[2] int k; vector[${size}] v;`, { data: { k: [1, 4], v: Array(count).fill(0) } });
      expect((await given(length)).json.v).toHaveLength(length);
      expect(await refusalOf(given(length + 1))).toContain(`= ${length}]`);
    }
  });

  test("what cannot be worked out here is left to Stan", async () => {
    const data = { v: [1], t: { 1: 2, 2: [3] }, S: [[1]] };
    const block = "vector<lower=lgamma(9)>[choose(3, 3)] v; tuple(int, vector[1]) t; cov_matrix[1] S;";
    expect((await bound(block, { train: null, data })).json).toEqual(data);
  });

  test("only a block's own variables are listed", () => {
    const code = `generated quantities { array[2] int a = {1, 2}, b; for (i in 1:2) { real local; } print("real s;"); vector[K] log_lik; }`;
    expect(declarationsIn(parse(code), "generated quantities").map(({ name }) => name)).toEqual(["a", "b", "log_lik"]);
  });

  test("no program text makes binding crash", async () => {
    const words = 'int real vector array matrix tuple [ ] < > ( ) { } , ; = lower upper N x 1 - ? : max /* "'.split(
      " ",
    );
    const property = fc.asyncProperty(fc.array(fc.constantFrom(...words), { maxLength: 25 }), async (tokens) => {
      expect(await refusalOf(bound(`int N; ${tokens.join(" ")}`, { train: null, data: { N: 1, x: [1] } }))).toMatch(
        /\.$/,
      );
    });
    await fc.assert(property, { seed: 3, numRuns: 1000 });
  });
});

test.each([
  ["int N; int K; matrix[N, K] X;", {}, /^X is declared.*\["a", "b"\]/],
  ["int N; int J; array[N] int<lower=1, upper=J> home;", {}, /^home is declared/],
  ["int n; vector[n] x;", {}, /Name the number of rows N, or pass data=\{"n": 3\}/],
  ["int N; array[N] int price;", { train: "price,y\n$5,1\n$12,2\n" }, /"\$5", not a number/],
  ["int N; array[N] int share;", { train: "share,y\n5%,1\n12%,2\n" }, /"5%", not a number/],
  ["int N_test; array[N_test] int site_test;", { test: "site,y\nA,1\n" }, /spell the level "a" .* in another way/],
])("%s is refused with its real cause", async (block, options, cause) => {
  expect(await refusalOf(bound(block, options))).toMatch(cause);
});

test("levels that look alike are kept apart once they are stated", async () => {
  const options = { test: "site,y\nA,1\n", columns: { site: { levels: ["a", "b", "A"] } } };
  expect((await bound("int N_test; array[N_test] int site_test;", options)).json.site_test).toEqual([3]);
});
