import { join } from "node:path";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import * as fc from "fast-check";
import { afterAll, describe, expect, test } from "vitest";
import { z } from "zod";
import { download, succeed } from "../python/support.ts";
import { startProduct } from "../support/product.ts";

const examples = join(import.meta.dirname, "../../examples/libraries");
const args = ["pandas", "health", "bank.py", join(import.meta.dirname, "kinds.py"), "sqlite3", "math"];
const product = await startProduct({ args, cwd: examples });
afterAll(() => product.stop());

const { tools } = await (await product.mcp()).listTools();
const schemaOf = (name) => tools.find((tool) => tool.name === name).inputSchema;
const fn = (name, ...args) => product.call("call_function", { function: name, args });
const method = ({ object_id }, name, ...args) => product.call("call_object_method", { object_id, method: name, args });
const hasImage = ({ content }) => content.some(({ type }) => type === "image");

/** What a function that returns this expression answers. */
async function returning(expression) {
  await succeed(product, `import datetime, decimal, io, pathlib\ndef make(): return ${expression}`);
  return fn("make");
}

describe("the examples", () => {
  test("a BMI function", async () => {
    expect(schemaOf("calculate_bmi")).toMatchObject({
      properties: { weight_kg: { type: "number", description: "Weight in kilograms." } },
      required: ["weight_kg", "height_m"],
    });
    // The first call also says that it created the workspace.
    await succeed(product, "pass");
    const result = await product.call("calculate_bmi", { weight_kg: 70, height_m: 1.75 });
    expect(result).toEqual({ status: "ok", success: true, data: { bmi: 70 / 1.75 ** 2, category: "normal" } });
  });

  test("a bank account", async () => {
    const account = await product.call("open_account", { owner: "first", balance: "0.10" });
    expect(account).toMatchObject({
      object_type: "BankAccount",
      preview: { owner: "first", balance: "0.10" },
      available_methods: ["deposit", "withdraw"],
    });
    expect(await method(account, "deposit", 0.2)).toMatchObject({ data: "0.30", data_type: "Decimal" });
    const other = await product.call("BankAccount", { owner: "second" });
    expect(other.available_methods).toBeUndefined();
    const inspected = await product.call("inspect_library", { library: other.object_id });
    expect(inspected.available_methods).toEqual(["deposit", "withdraw"]);
    await product.call("transfer", { source: account.object_id, target: other.object_id, amount: "0.05" });
    expect((await method(other, "balance")).data).toBe("0.05");
    expect((await succeed(product, `print(${account.object_id}.balance)`)).stdout).toBe("0.25\n");
  });

  test("pandas, from read_csv through groupby to a plot", async () => {
    expect(tools.map(({ name }) => name)).toEqual(expect.arrayContaining(["pandas_read_csv", "pandas_DataFrame"]));
    const table = await product.call("read_csv", { filepath_or_buffer: join(examples, "sales.csv") });
    expect(table.preview).toContain("| 1 | south | 7 | 3.25 |");
    const totals = await method(await method(await method(table, "groupby", "region"), "__getitem__", "units"), "sum");
    expect((await method(totals, "to_dict")).data).toEqual({ east: 9, north: 17, south: 18 });
    const plot = await product.callRaw("call_object_method", { object_id: totals.object_id, method: "plot.bar" });
    expect([hasImage(plot), plot.structuredContent.figures.length]).toEqual([true, 1]);
    const saved = await method(totals, "to_csv", "totals.csv");
    expect(String(await download(saved.files[0]))).toContain("north,17");
  });

  test("a SQLite connection", async () => {
    const connection = await product.call("connect", { args: [":memory:"] });
    await method(connection, "execute", "create table t (n)");
    await method(connection, "executemany", "insert into t values (?)", [[1], [2], [3]]);
    expect((await method(await method(connection, "execute", "select n from t"), "fetchall")).data).toEqual([
      [1],
      [2],
      [3],
    ]);
  });
});

describe("listing", () => {
  test("a script lists its own public functions, prefixed on a clash", async () => {
    const names = tools.map(({ name }) => name);
    expect(names).toEqual(
      expect.arrayContaining([
        "typed",
        "Point",
        "kinds_list_jobs",
        "pandas_Timestamp",
        "sqlite3_Timestamp",
        "pandas_concat",
      ]),
    );
    expect(names.filter((name) => ["_hidden", "join", "Colour", "Timestamp"].includes(name))).toEqual([]);
    expect((await product.call("kinds_list_jobs")).data).toBe("mine");
  });

  test("hints and docstrings become schemas", () => {
    expect(schemaOf("typed").properties).toMatchObject({
      colour: { enum: ["red", "blue"] },
      at: { type: "object", required: ["x"] },
      day: { type: "string", format: "date" },
      mode: { enum: ["a", "b"], default: "a" },
    });
    expect(schemaOf("numpy_style").properties).toMatchObject({
      size: { type: "integer", description: "How big it is." },
      method: { enum: ["fast", "slow"] },
    });
    expect(schemaOf("sphinx_style").properties.names).toEqual({
      type: "array",
      items: { type: "string" },
      description: "Whom to greet.",
    });
  });

  test("inspect_library ranks, searches and documents", async () => {
    const names = async (query, library = "pandas") =>
      (await product.call("inspect_library", { library, query })).functions.map(({ name }) => name);
    expect((await names()).slice(0, 5)).toEqual(expect.arrayContaining(["pandas.read_csv", "pandas.DataFrame"]));
    expect((await names("read a csv file"))[0]).toBe("pandas.read_csv");
    expect((await names("drop duplicate rows")).slice(0, 3)).toContain("pandas.DataFrame.drop_duplicates");
    expect((await names("eigenvalues", "numpy")).slice(0, 4)).toContain("numpy.linalg.eigvals");
    expect((await names("matrix multiplication", "torch")).slice(0, 10).join()).toMatch(/torch\.(mm|matmul)\b/);
    expect((await names("random forest", "sklearn")).slice(0, 3)).toContain("sklearn.ensemble.RandomForestClassifier");
    const exact = await product.call("inspect_library", { library: "pandas", query: "merge_asof" });
    expect(exact.functions[0].signature).toContain("tolerance");
    expect(exact.docs).toContain("Parameters");
    expect((await product.call("inspect_library", { library: "pandsa" })).hint).toContain("pandas");
  });
});

describe("arguments", () => {
  const typed = { colour: "red", at: { x: 1 }, day: "2024-02-29", path: "a/b", pair: [1, "z"] };

  test("become what the hints ask for", async () => {
    expect((await product.call("typed", { ...typed, at: '{"x": 1}' })).data).toEqual([
      "<Colour.RED: 'red'>",
      "Point(x=1.0, y=0)",
      "datetime.date(2024, 2, 29)",
      "PosixPath('a/b')",
      "(1, 'z')",
      "'a'",
    ]);
    expect((await product.call("sizes", { values: [[1, 2]], items: [1, 2] })).data).toEqual([[1, 2], 3, 3]);
  });

  test("reach positional-only, variadic, async and C functions", async () => {
    expect((await product.call("positional", { first: 1, rest: [7, "8"], scale: 5, extra: 6 })).data).toEqual([
      1,
      2,
      3,
      [7, 8],
      5,
      { extra: 6 },
    ]);
    expect((await product.call("later", { value: 1 })).data).toBe(2);
    expect([(await fn("math.comb", 6, 2)).data, (await fn("math.hypot", 2, 3, 6)).data]).toEqual([15, 7]);
    expect((await product.call("comb", { k: 2, n: 6 })).data).toBe(15);
  });

  test("null leaves an argument out, and pass_none gives None", async () => {
    expect((await product.call("echo", { value: "" })).data).toEqual(["", 1]);
    expect((await product.call("echo", { value: null, count: null, pass_none: null })).data).toEqual(["default", 1]);
    expect((await product.call("echo", { value: null, pass_none: ["value"] })).data).toEqual([null, 1]);
    expect((await product.call("echo", { value: "a", pass_none: ["value"] })).code).toBe("invalid_arguments");
    expect((await product.call("typed", { ...typed, at: { x: 1, y: null } })).data[1]).toBe("Point(x=1.0, y=0)");

    const nulls = Object.fromEntries(Object.keys(schemaOf("pandas_read_csv").properties).map((name) => [name, null]));
    const read = (more) =>
      product.call("read_csv", { ...nulls, filepath_or_buffer: join(examples, "sales.csv"), ...more });
    expect((await read()).preview).toMatch(/^\| {2}\| region \|/);
    expect((await read({ pass_none: ["header"] })).preview).toMatch(/^\| {2}\| 0 \|/);
  });

  test("every parameter has a type, and a strict client can still pass any value", async () => {
    const parameters = tools.flatMap(({ inputSchema }) => Object.values(inputSchema.properties));
    expect(parameters.filter(({ type, anyOf }) => !type && !anyOf)).toEqual([]);

    const client = new Client({ name: "strict", version: "1" });
    const requestInit = { headers: { authorization: `Bearer ${product.key}` } };
    await client.connect(
      new StreamableHTTPClientTransport(new URL("/mcp?schemas=strict", product.url), { requestInit }),
    );
    const listed = (await client.listTools()).tools;
    async function call(name, given) {
      const { inputSchema } = listed.find((tool) => tool.name === name);
      const args = { ...Object.fromEntries(inputSchema.required.map((key) => [key, null])), ...given };
      z.fromJSONSchema(inputSchema).parse(args);
      return (await client.callTool({ name, arguments: args })).structuredContent;
    }
    const table = await call("pandas_DataFrame", { data: '{"a": [1, 2]}', dtype: "float" });
    const sum = await call("call_object_method", {
      object_id: table.object_id,
      method: "a.sum",
      kwargs: '{"min_count": 3}',
    });
    expect(sum.data).toBe("NaN");
    const anything = await call("positional", { first: '"1"', second: "1", third: "[[null]]" });
    expect(anything.data.slice(0, 3)).toEqual(["1", 1, [[null]]]);
    expect((await call("echo", { value: "[1]" })).data).toEqual(["[1]", 1]);
    await client.close();
  });

  test("an object that can be awaited, but is no coroutine, is kept", async () => {
    expect((await product.call("Lazy")).object_type).toBe("Lazy");
  });

  test("every name in a schema is one that clients take", async () => {
    const names = tools.flatMap(({ name, inputSchema }) => [name, ...Object.keys(inputSchema.properties ?? {})]);
    expect(names.filter((name) => !/^[a-zA-Z0-9_.-]{1,64}$/.test(name))).toEqual([]);
    expect(schemaOf("density").required).toEqual(["x", "mu"]);
    expect((await product.call("density", { x: 1, mu: 2, sigma: 3 })).data).toEqual([1, 2, 3]);
  });

  test("a library gets integers as integers, whatever its hints say", async () => {
    const image = await fn("PIL.Image.new", "RGB", [2, 2], [255, 0, 0]);
    expect((await method(image, "getpixel", [0, 0])).data).toEqual([255, 0, 0]);
    await succeed(product, "def echo_number(n: complex | None): return repr(n)\necho_number.__module__ = 'cmath'");
    expect((await fn("echo_number", 2)).data).toBe("2");
  });

  test("a hint that pydantic cannot complete leaves the value as it is", async () => {
    expect((await product.call("unfinished", { box: "inch" })).data).toBe("inch");
  });

  test("lists stand for tuples where only a tuple will do", async () => {
    const grid = await fn("networkx.grid_2d_graph", 2, 2);
    expect((await method(grid, "has_node", [0, 1])).data).toBe(true);
    await method(grid, "add_edge", [1, 1], [2, 2]);
    await method(grid, "add_edges_from", [
      [
        [2, 2],
        [3, 3],
      ],
    ]);
    expect((await fn("networkx.shortest_path", grid.object_id, [1, 1], [3, 3])).data.join(" ")).toBe("1,1 2,2 3,3");
    const pair = await fn("networkx.Graph", [
      [
        [0, 0],
        [0, 1],
      ],
    ]);
    expect((await method(pair, "degree", [0, 0])).data).toBe(1);
    expect((await fn("hash", [1, 2])).hint).toContain("$tuple");
    expect((await fn("repr", [{ $tuple: [1, 2] }, [3]])).data).toBe("[(1, 2), [3]]");
  });

  test("a key that spells a graph's integer node is that node", async () => {
    const { object_id } = await fn("networkx.path_graph", 3);
    const renamed = await fn("networkx.relabel_nodes", object_id, { 2: "end" });
    expect((await method(renamed, "has_edge", 1, "end")).data).toBe(true);
  });

  test("an integer that JSON may have rounded is never taken as exact", async () => {
    expect((await product.call("echo", { count: 2 ** 60 })).message).toContain("decimal string");
    expect((await product.call("echo", { count: "1152921504606846977" })).data[1]).toBe("1152921504606846977");
    expect((await fn("math.isqrt", 2 ** 60)).message).toContain("TypeError");
    expect((await fn("math.log2", 2 ** 60)).warning).toContain("$int");
    expect((await fn("operator.mod", { $int: "1152921504606846977" }, 10)).data).toBe(7);
    expect((await product.call("rate", { level: 1, ids: [1, 2 ** 60] })).message).toContain("decimal string");
    expect((await product.call("rate", { level: 1, weight: 2 ** 60 })).data).toEqual(["LOW", null, 2 ** 60]);
  });

  test("an enumeration of numbers shows its names, and takes them", async () => {
    expect(schemaOf("rate").properties).toMatchObject({
      level: { enum: [1, 2], description: "1 is LOW, 2 is HIGH." },
      ids: { description: "Whom to rate." },
    });
    expect((await product.call("rate", { level: "HIGH" })).data[0]).toBe("HIGH");
  });

  test("a partial function is a tool", async () => {
    expect((await product.call("echo_twice", { value: "a" })).data).toEqual(["a", 2]);
  });

  test("any JSON value comes back as it went", async () => {
    const json = fc
      .jsonValue({ maxDepth: 3, stringUnit: "grapheme" })
      .map((value) => JSON.parse(JSON.stringify(value)));
    const property = fc.asyncProperty(json, async (value) => {
      fc.pre(!JSON.stringify(value).includes("__proto__"));
      expect((await fn("copy.deepcopy", value)).data).toEqual(value);
    });
    await fc.assert(property, { seed: 1, numRuns: 100 });
  });

  test.each([
    [
      "calculate_bmi",
      { weight: 70, height_m: 2 },
      { hint: "Did you mean weight_kg?", signature: expect.stringContaining("height_m: float") },
    ],
    ["calculate_bmi", { weight_kg: 70 }, { message: expect.stringContaining("height_m") }],
    ["calculate_bmi", { weight_kg: "heavy", height_m: 2 }, { message: expect.stringContaining("'weight_kg'") }],
    [
      "calculate_bmi",
      { weight_kg: 0, height_m: 2 },
      { traceback: expect.stringMatching(/health\.py.*raise ValueError/s) },
    ],
    ["typed", { ...typed, at: { x: 1, z: 2 } }, { message: expect.stringContaining("'at': z") }],
    ["call_function", { function: "math.hypto" }, { hint: "Did you mean hypot?" }],
    ["call_function", { function: "math.pi", args: [1] }, { code: "invalid_arguments" }],
    ["call_function", { function: "sys.exit", args: [0] }, { code: "python_error" }],
  ])("%s with %j is an error that helps", async (tool, args, expected) => {
    expect(await product.callRaw(tool, args)).toMatchObject({
      isError: true,
      structuredContent: { success: false, ...expected },
    });
  });
});

describe("results", () => {
  test("special values are distinct and exact", async () => {
    const values =
      "[float('nan'), -np.inf, None, 2**60 + 1, np.int64(2**60 + 1), pd.Timestamp('2024-01-02 03:04:05.000000006'), decimal.Decimal('1.10'), pd.NA]";
    expect((await returning(values)).data).toEqual([
      "NaN",
      "-Infinity",
      null,
      "1152921504606846977",
      "1152921504606846977",
      "2024-01-02T03:04:05.000000006",
      "1.10",
      "<NA>",
    ]);
    expect((await returning("pd.DataFrame({'a': [0.004, 1 / 3], 'b': [2**60 + 1, 1]})")).preview).toContain(
      "| 0 | 0.004 | 1152921504606846977 |\n| 1 | 0.3333333333333333 |",
    );
    expect((await returning("np.array([[0.004, np.nan]])")).preview).toEqual({
      shape: [1, 2],
      dtype: "float64",
      values: [[0.004, "NaN"]],
    });
    expect((await returning("{1: 'a', '1': 'b'}")).object_type).toBe("dict");
  });

  test.each([
    ["pd.DataFrame(np.zeros((10**6, 3)))", { shape: [1000000, 3], columns: ["0", "1", "2"] }],
    ["pd.DataFrame([['x' * 5000] * 300] * 20)", { shape: [20, 300] }],
    ["np.zeros((50,) * 4)", { shape: [50, 50, 50, 50] }],
    ["(lambda a: (a.append(a), a)[1])([1])", [1, "<cycle>"]],
    ["list(range(10**6))", expect.arrayContaining([0, "… 999,900 more"])],
  ])("%s is kept, with a small preview", async (expression, preview) => {
    const result = await returning(expression);
    expect(result).toMatchObject({ object_id: expect.stringMatching(/^obj_[0-9a-f]{16}$/), preview });
    expect(result.full_result_url).toBeUndefined();
  });

  test("bytes, files and long values come as links, and images as images", async () => {
    expect([...(await download((await returning("bytes([0, 255])")).url))]).toEqual([0, 255]);
    expect(
      String(await download((await returning("(p := pathlib.Path('/tmp/a.txt'), p.write_text('hi'))[0]")).url)),
    ).toBe("hi");
    expect(JSON.parse(await download((await returning("list(range(9000))")).url))).toHaveLength(9000);
    expect(hasImage(await product.callRaw("call_function", { function: "PIL.Image.new", args: ["RGB", [4, 4]] }))).toBe(
      true,
    );
  });

  test.each(["count", "count_later"])("the iterator from %s shows its first items and loses none", async (tool) => {
    const items = await product.call(tool, { stop: 25 });
    expect(items.preview.first_items).toEqual([...Array(10).keys()]);
    expect((await method(items, "take", 3)).data).toEqual([0, 1, 2]);
    expect((await fn("list", items.object_id)).data).toEqual([...Array(25).keys()].slice(3));
  });
});

describe("handles", () => {
  test("stand for their objects at any depth, in their own workspace, for their own user", async () => {
    const { object_id } = await product.call("call_function", {
      function: "numpy.arange",
      args: [3],
      workspace: "side",
    });
    const nested = await fn("repr", { a: [{ b: object_id }] });
    expect(nested.data).toBe("{'a': [{'b': array([0, 1, 2])}]}");
    expect((await product.call("list_objects", { workspace: "side" })).objects).toEqual([
      { object_id, object_type: "ndarray", workspace: "side" },
    ]);
    const call = { object_id, method: "sum" };
    expect((await product.call("call_object_method", { ...call, workspace: "default" })).code).toBe("wrong_workspace");
    const other = await product.addUser("other");
    expect((await other.call("call_object_method", call)).code).toBe("object_not_found");
    expect((await other.call("list_objects")).total).toBe(0);
  });

  test("a release frees the object, and each fate has its own message", async () => {
    const [released, reset] = [await fn("collections.deque"), await fn("collections.deque")];
    await succeed(product, `import weakref; watcher = weakref.ref(${released.object_id})`);
    await method(released, "append", 1);
    expect((await product.call("release_objects", { object_ids: [released.object_id] })).released).toBe(1);
    expect((await succeed(product, "watcher() is None")).result).toBe("True");
    await product.call("reset_environment");
    const errors = await Promise.all(
      [released, reset, { object_id: "obj_0123456789abcdef" }].map((handle) => method(handle, "pop")),
    );
    expect(errors.map(({ code }) => code)).toEqual(["object_released", "object_reset", "object_not_found"]);
    expect((await product.call("list_objects", { workspace: "default" })).total).toBe(0);
  });
});
