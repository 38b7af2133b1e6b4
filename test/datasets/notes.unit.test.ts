import { expect, test } from "vitest";
import { readNotes, readOptionsIn, withResponses } from "../../compute-node/src/datasets/notes.ts";

const read = (text) => readNotes(text, ["price", "x", "label", "z"]);

test.each([
  ["Response: price", { responses: ["price"] }],
  ["1. **Target column:** `price`", { responses: ["price"] }],
  ["| response_col | price |", { responses: ["price"] }],
  ["## Responses:\n- price\n- x\n\n- z", { responses: ["price", "x"] }],
  ["max_evals: 3", { maxEvaluations: 3 }],
  ["Max evaluations = 3\r\n", { maxEvaluations: 3 }],
  ["sealed columns: x", { sealed: ["x"] }],
  ["feature_cols: [x, price]", { features: ["x", "price"] }],
])("%j is understood", (text, settings) => expect(read(text)).toMatchObject({ ...settings, fault: undefined }));

test.each([
  ["Response: pirce", "response_cols"],
  ["Response: what the house sold for", "response_cols"],
  ["respnse_col: price", "response_cols"],
  ["response_col price", "response_cols"],
  ["seald_cols: x", "sealed_cols"],
  ["evaluation limit: 3", "max_evaluations"],
  ["max_evals: three", "max_evaluations"],
  ["featur_cols: x", "feature_cols"],
])("%j is refused with the right spelling", (text, setting) => expect(read(text).fault.hint).toContain(`${setting}: `));

test("prose is left alone, and a line that only lists columns gets a remark", () => {
  const prose = "Source: a survey\nResponse: `z`, in kg\n- label: the shop's own\nRead: the paper\nResponse rate: 60%";
  expect(read(prose)).toMatchObject({ responses: ["z"], fault: undefined, remarks: [] });
  expect(read("response_col: x\nOutcome: price").responses).toEqual(["x"]);
  expect(read("Feature columns: x, z")).toMatchObject({ features: [], remarks: [expect.stringMatching(/^Line 1 /)] });
});

test("the read line is JSON", () => {
  expect(readOptionsIn('# Data\n- `read: {"header": 0}`\n')).toEqual({ header: 0 });
  expect(readOptionsIn('read: {\n  "missing": ["}"]\n}\nmore {text}')).toEqual({ missing: ["}"] });
  expect(readOptionsIn("Read: the paper")).toBeUndefined();
  expect(() => readOptionsIn("read: {header: 0}")).toThrow(/not JSON/);
  expect(() => readOptionsIn('read: {"heder": 0}')).toThrow(/heder/);
});

test("new responses replace the old, and the other notes stay", () => {
  const text = withResponses("# Houses\nresponse_cols:\n- x\n- z\nmax_evaluations: 3\n", ["price"]);
  expect(text).toBe("# Houses\nmax_evaluations: 3\nresponse_col: price\n");
});
