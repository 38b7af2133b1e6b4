import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { run, succeed } from "../python/support.ts";
import {
  environmentPrefix,
  eventually,
  fermiac,
  fermiacArguments,
  startProduct,
  temporaryFolder,
} from "../support/product.ts";

const [cwd, stateDir] = [temporaryFolder(), temporaryFolder()];
afterAll(() => {
  for (const folder of [cwd, stateDir]) rmSync(folder, { recursive: true, force: true });
});

const write = (name, text) => writeFileSync(join(cwd, name), text);
const command = (...args) => fermiac([...args, "--state-dir", stateDir], { cwd });
const toolNames = async (client) => (await client.listTools()).tools.map(({ name }) => name);

async function start(...args) {
  const product = await startProduct({ args, cwd });
  onTestFinished(() => product.stop());
  return product;
}

test("an edited script, or its neighbour, is picked up without a restart", async () => {
  write("factors.py", "FACTOR = 2\n");
  // It has the name of a standard module.
  write("statistics.py", "from factors import FACTOR\ndef scale(n: int): return n * FACTOR\n");
  const product = await start("statistics");
  await succeed(product, "kept = 1; import statistics; statistics.mean([1])");
  expect((await product.call("scale", { n: 2 })).data).toBe(4);
  write("factors.py", "FACTOR = 30\n");
  expect((await product.call("scale", { n: 2 })).data).toBe(60);

  write("statistics.py", "def scale(n: int) return n\n");
  expect((await product.call("scale", { n: 2 })).traceback).toContain("SyntaxError");
  write("statistics.py", "def halve(n: int): return n / 2\n");
  await eventually(async () => (await toolNames(await product.mcp())).includes("halve"));
  expect((await product.call("halve", { n: 1 })).data).toBe(0.5);
  await expect(product.call("scale", { n: 2 })).rejects.toMatchObject({ data: { code: "unknown_tool" } });
  expect((await succeed(product, "kept")).result).toBe("1");
  expect((await run(product, `open(${JSON.stringify(join(cwd, "factors.py"))}, "w")`)).message).toContain("Read-only");
});

test("each script gets its own neighbours, whoever else has their names", async () => {
  for (const name of ["left", "right"]) {
    mkdirSync(join(cwd, name, "parts"), { recursive: true });
    write(`${name}/secrets.py`, `WORD = "${name}"\n`);
    write(`${name}/utils.py`, "from secrets import WORD\n");
    write(`${name}/parts/__init__.py`, "");
    write(`${name}/parts/deep.py`, "import utils\nclass Part:\n  word = utils.WORD\n");
    const functions = `def ${name}(): return parts.deep.Part()\ndef ${name}_words(all: list[parts.deep.Part]): return [each.word for each in all]\n`;
    write(`${name}/tools.py`, `import parts.deep\n${functions}`);
  }
  const product = await start("left/tools.py", "right/tools.py");
  await succeed(product, "open('utils.py', 'w').write('WORD = 1')");
  const [left, right] = [await product.call("left"), await product.call("right")];
  const words = async (tool, ...all) => (await product.call(tool, { all: all.map(({ object_id }) => object_id) })).data;
  expect([await words("left_words", left), await words("right_words", right)]).toEqual([["left"], ["right"]]);
  const own = `import pickle, secrets, utils; utils.WORD, len(secrets.token_hex(1)), pickle.loads(pickle.dumps(${right.object_id})).word`;
  expect((await succeed(product, own)).result).toBe("(1, 2, 'right')");

  write("right/secrets.py", 'WORD = "edited"\n');
  expect(await words("right_words", right, await product.call("right"))).toEqual(["right", "edited"]);
});

test("serve adds a script, and a package that it installs, to a workspace in use", async () => {
  const product = await start();
  await succeed(product, "kept = 1");
  write("greeter.py", "def greet(name: str): return f'Hello, {name}'\n");
  const client = new Client({ name: "test", version: "1" });
  const args = [...fermiacArguments, "serve", "greeter", "humanize", "--state-dir", product.stateDir];
  await client.connect(new StdioClientTransport({ command: process.execPath, args, cwd, env: process.env }));
  onTestFinished(() => client.close());
  const call = async (name, args) => (await client.callTool({ name, arguments: args })).structuredContent;
  expect((await call("greet", { name: "you" })).data).toBe("Hello, you");
  expect((await call("intcomma", { value: 1234567 })).data).toBe("1,234,567");
  expect((await succeed(product, "import humanize; kept, humanize.ordinal(2)")).result).toBe("(1, '2nd')");
  expect(existsSync(join(environmentPrefix, "lib/python3.12/site-packages/humanize"))).toBe(false);

  write("broken.py", "def f(): pass\n1 / 0\n");
  const refused = await product.cli(["serve", "broken"], { cwd });
  expect(refused).toMatchObject({ code: 1, stdout: "", stderr: expect.stringMatching(/line 2.*ZeroDivisionError/s) });
});

test("a library that fails to load does not stop the others", async () => {
  write("raising.py", "raise KeyError('no such setting')\n");
  const product = await start("raising", "seaborn", "missing.py", "PIL");
  await expect.poll(product.output).toMatch(/no such setting/);
  expect(await toolNames(await product.mcp())).toEqual(expect.arrayContaining(["seaborn_histplot", "PIL_new"]));
  expect((await product.call("PIL_new", { mode: "L", size: [1, 1] })).object_type).toBe("Image");
});

test("start stops with the cause when a script cannot be loaded", async () => {
  write("failing.py", "raise KeyError('no such setting')\n");
  expect(await command("start", "--port", "0", "failing")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("no such setting"),
  });
  expect(await command("inspect", "missing.py")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("no script"),
  });
  expect(await command("inspect", "pandas==1.5.3x")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("cannot be installed"),
  });
});

test("inspect shows scores, and what was left out and why", async () => {
  const { stdout } = await command("inspect", "pandas", "--max-tools", "5");
  expect(stdout).toMatch(/offer 5 tools.*\n +\d+ {2}read_csv /s);
  expect(stdout).toMatch(/below the best 5: .*concat/);
});

test("what generate writes can be edited and served", async () => {
  mkdirSync(join(cwd, "source"));
  write("source/shapes.py", "import humanize\ndef area(side: float): return humanize.intcomma(int(side**2))\n");
  expect((await command("generate", "source/shapes.py", "--use-fastmcp")).code).toBe(0);
  expect((await command("generate", "pandas", "--output-dir", "tables", "--max-tools", "3")).code).toBe(0);
  expect(readFileSync(join(cwd, "tables/requirements.txt"), "utf8")).toMatch(/^pandas==3\.\S+\n$/);
  expect(readFileSync(join(cwd, "shapes-server/requirements.txt"), "utf8")).toMatch(/^humanize==\S+\n$/);
  expect(await command("generate", "math", "--output-dir", "tables")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("exists"),
  });

  const manifest = JSON.parse(readFileSync(join(cwd, "tables/tools.json"), "utf8"));
  manifest.tools = manifest.tools.filter(({ name }) => name === "Series").map((tool) => ({ ...tool, name: "column" }));
  write("tables/tools.json", JSON.stringify(manifest));
  write("tables/custom_tools.py", "def total(series): return series.sum()\n");
  const product = await start("tables", "shapes-server");
  expect(await toolNames(await product.mcp())).not.toContain("read_csv");
  const { object_id } = await product.call("column", { data: [1, 2] });
  expect((await product.call("total", { series: object_id })).data).toBe(3);
  expect((await product.call("area", { side: 100 })).data).toBe("10,000");
});
