// The tarball that `npm pack` makes, installed outside the checkout.
import { execFile } from "node:child_process";
import { copyFileSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, expect, test } from "vitest";
import { packageRoot } from "../../cli/bootstrap/paths.js";
import manifest from "../../package.json" with { type: "json" };
import { PRODUCT } from "../../src/protocol/product.ts";
import { newFit } from "../faults/fits.ts";
import { temporaryFolder } from "../support/product.ts";

const folder = temporaryFolder();
const project = join(folder, "my project");
const env = { ...process.env, FERMIAC_STATE_DIR: join(folder, "my state") };
const run = async (command, args, cwd = project) => (await promisify(execFile)(command, args, { cwd, env })).stdout;
afterAll(() => rmSync(folder, { recursive: true }));

test("the server reports the package's version", () => expect(PRODUCT.version).toBe(manifest.version));

test("the installed command runs Python and fits a model, and the installed client is typed", async () => {
  mkdirSync(project);
  writeFileSync(join(project, "package.json"), '{"type": "module"}');
  // With the checkout's versions, a new release of some package cannot fail the test.
  copyFileSync(join(packageRoot, "package-lock.json"), join(project, "package-lock.json"));
  const tarball = (await run("npm", ["pack", "--silent", "--pack-destination", folder], packageRoot)).trim();
  await run("npm", ["install", "--ignore-scripts", "--prefer-offline", "--no-audit", join(folder, tarball)]);

  const fermiac = (...args) => run(join(project, "node_modules/.bin/fermiac"), args);
  expect(await fermiac("execute", "print(np.arange(4).sum())")).toBe("6\n");
  expect(JSON.parse(await fermiac("call", "fit_and_evaluate", JSON.stringify(newFit())))).toMatchObject({
    converged: true,
  });

  const program = `import { Fermiac } from "fermiac";
    const client = new Fermiac({ url: "http://localhost", token: "key" });
    console.log(client.url);
    export const read = async (): Promise<string> => (await client.call("execute_python", { code: "1" })).stdout;
    // @ts-expect-error
    export const misspell = () => client.call("execute_python", { cod: "1" });`;
  writeFileSync(join(project, "use.ts"), program);
  await run(join(packageRoot, "node_modules/.bin/tsc"), [
    "--strict",
    "--module",
    "nodenext",
    "--skipLibCheck",
    "use.ts",
  ]);
  expect(await run(process.execPath, ["use.js"])).toBe("http://localhost\n");
});
