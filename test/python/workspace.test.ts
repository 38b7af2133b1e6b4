import { createParser } from "eventsource-parser";
import { afterAll, describe, expect, test } from "vitest";
import { WORKSPACE } from "../../compute-node/src/sandbox/bubblewrap.ts";
import { eventually, startProduct } from "../support/product.ts";
import { post, run, sleepers, startJob, succeed } from "./support.ts";

const product = await startProduct();
afterAll(() => product.stop());

const fresh = { reset_env: true };

describe("state", () => {
  test("belongs to the user, not the connection", async () => {
    const { result: kernel } = await succeed(product, "import os; n_sites = 7; token = os.urandom(4).hex(); token");
    for (let round = 0; round < 100; round++) {
      const client = await product.newClient();
      const reply = await client.callTool({ name: "execute_python", arguments: { code: "print(n_sites); token" } });
      expect(reply.structuredContent).toMatchObject({ stdout: "7\n", result: kernel });
      await client.close();
    }
    const other = await product.addUser("other");
    expect((await run(other, "print(n_sites)")).stderr).toContain("NameError");
  });

  test("named workspaces share neither variables nor files", async () => {
    await succeed(product, "x = 1; open('mine.txt', 'w').write('1')", { workspace: "first" });
    const seen = await succeed(product, "import os; 'x' in globals(), os.listdir(), os.getcwd()", {
      workspace: "second",
    });
    expect(seen.result).toBe(`(False, [], '${WORKSPACE}')`);
    expect((await run(product, "1", { workspace: "../first" })).code).toBe("invalid_arguments");
  });

  test("a reset clears variables, patches and processes, keeps files, and reseeds", async () => {
    const draw = "import math, subprocess; np.random.rand()";
    const before = await succeed(product, `unclosed = open('kept.txt', 'w'); unclosed.write('k'); ${draw}`, fresh);
    await succeed(product, "x = 1; math.pi = 3; subprocess.Popen(['sleep', '701'])");
    expect((await product.call("reset_environment")).message).toMatch(/cleared/);
    const after = await succeed(product, draw);
    expect(after.result).not.toBe(before.result);
    expect(after.state_lost).toBeUndefined();
    expect((await succeed(product, "'x' in globals(), math.pi > 3, open('kept.txt').read()")).result).toBe(
      "(False, True, 'k')",
    );
    await eventually(() => sleepers(product, 701).length === 0);
  });

  test("concurrent calls take turns and each gets its own output", async () => {
    await succeed(product, "count = 0");
    const replies = await Promise.all(
      Array.from({ length: 20 }, (_, n) => succeed(product, `count += 1; print(${n})`)),
    );
    expect(replies.map(({ stdout }) => Number(stdout))).toEqual([...Array(20).keys()]);
    expect((await succeed(product, "count")).result).toBe("20");
  });
});

describe("datasets and runs", () => {
  test("a saved table is a dataset, and loads as it was saved", async () => {
    const code = `table = pd.DataFrame({"site": ["a", "b,c", "007"], "n": [1, 2, 3], "y": [0.004, np.nan, 1 / 3]})
name = save_dataset("saved", table.set_index("site"))
pd.testing.assert_frame_equal(load_dataset(name), table)
name`;
    expect(await succeed(product, code)).toMatchObject({ result: "'_uploaded/saved'", files: [] });
    expect((await product.call("get_data_summary", { dataset: "_uploaded/saved" })).n_train).toBe(3);
    expect((await run(await product.addUser("stranger"), "load_dataset('_uploaded/saved')")).message).toContain(
      "_uploaded/saved",
    );
  });

  test("a run loads as labelled draws, from a folder that is read-only", async () => {
    const stan_code = "parameters { vector[2] z; } model { z ~ std_normal(); }";
    const { run_id, samples_path } = await product.call("sample", {
      stan_code,
      config: { chains: 2, iter_sampling: 50 },
    });
    expect((await succeed(product, `load_run("${run_id}").posterior.z.shape`)).result).toBe("(2, 50, 2)");
    expect((await run(product, `open("${samples_path}/model.stan", "a")`)).message).toContain("Read-only");
  });

  test("CmdStanPy builds and samples a model of its own", async () => {
    const code = `from cmdstanpy import CmdStanModel
open("m.stan", "w").write("parameters { real x; } model { target += -x * x; }")
model = CmdStanModel(stan_file="m.stan", cpp_options={"O": "0"})
model.sample(chains=1, iter_warmup=50, iter_sampling=50, show_progress=False).stan_variable("x").shape`;
    expect((await succeed(product, code, { workspace: "stan" })).result).toBe("(50,)");
  });

  test.each([
    ["load_dataset('../x')", "list_datasets"],
    ["save_dataset('a b', {'y': [1]})", "cannot name a dataset"],
    ["load_run('0123456789ab')", "0123456789ab"],
  ])("%s names its cause", async (code, cause) => {
    expect((await run(product, code)).message).toContain(cause);
  });
});

describe("routes and commands", () => {
  test("/execute answers 200 when the code fails and 400 when the request does", async () => {
    const failed = await post(product, "/execute", { code: "1 / 0" });
    expect([failed.status, (await failed.json()).status_code]).toEqual([200, 1]);
    expect((await post(product, "/execute", { cod: "1" })).status).toBe(400);
    expect((await post(product, "/execute/stream", {})).status).toBe(400);
    const broken = await post(product, "/analyze", { code: "x = (" });
    expect([broken.status, (await broken.json()).message]).toEqual([200, expect.stringContaining("line 1")]);
    expect((await (await post(product, "/reset")).json()).message).toMatch(/cleared/);
    for (const path of ["/execute", "/execute/stream", "/analyze", "/reset"]) {
      expect((await fetch(product.url + path, { method: "POST" })).status).toBe(401);
    }
  });

  test("/execute/stream sends output while the code runs", async () => {
    const code =
      "import sys, time\ntry: print(np.int8(1), end=''); time.sleep(600)\nexcept KeyboardInterrupt: sys.stderr.write('woken\\n')";
    const events = [];
    const parser = createParser({
      onEvent({ event, data }) {
        events.push([event, JSON.parse(data)]);
        if (event === "stdout") void product.call("cancel_job", { job_id: events[0][1].job_id });
      },
    });
    const response = await post(product, "/execute/stream", { code, ...fresh });
    for await (const text of response.body.pipeThrough(new TextDecoderStream())) parser.feed(text);
    expect(events).toMatchObject([
      ["start", {}],
      ["import_injection", { modified_code: `import numpy as np\n${code}` }],
      ["stdout", { output: "1" }],
      ["stderr", { error: "woken\n" }],
      ["complete", { stdout: "1", code: "cancelled" }],
    ]);
  });

  test("a streamed call that ends at once is still found by its job id", async () => {
    const job_id = await startJob(product, "print('quick')");
    await succeed(product, "1");
    expect((await product.call("wait_job", { job_id })).stdout).toBe("quick\n");
  });

  test("fermiac execute prints the output and exits 1 if the code fails", async () => {
    expect(await product.cli(["execute", "y = 4; print('hi'); y + 1"])).toMatchObject({ code: 0, stdout: "hi\n5\n" });
    expect(await product.cli(["execute", "--reset"], { input: "y" })).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("NameError"),
    });
    expect((await product.cli(["execute", "--no-auto-import", "np"])).code).toBe(1);
    expect((await product.cli(["execute", "--analyze-only", "pd.x"])).stdout).toContain("import pandas as pd");
  });

  test("fermiac libraries and demo", async () => {
    expect((await product.cli(["libraries"])).stdout).toMatch(/^np +2\.\S+ +import numpy as np$/m);
    expect(await product.cli(["demo"])).toMatchObject({ code: 0, stdout: expect.stringContaining("figure-1.png") });
  });
});
