import type { Command } from "commander";
import { randomHex } from "../../src/protocol/names.ts";
import { withClient } from "../connect.ts";
import { addClientOptions, type ClientOptions } from "../options.ts";
import { runAndPrint } from "../python/run-and-print.ts";

const TOUR = {
  "Common libraries import themselves": "x = np.linspace(0, 10, 200)\ny = np.sin(x) * np.exp(-x / 5)\nfloat(y.max())",
  "Variables last from call to call": "pd.DataFrame({'x': x, 'y': y}).describe()",
  "Symbolic mathematics": "t = sympy.Symbol('t')\nsympy.diff(sympy.sin(t) * sympy.exp(-t / 5), t)",
  "A figure comes back as an image and a link": "plt.plot(x, y);",
};

export function register(program: Command): void {
  addClientOptions(program.command("demo").description("run a short tour of the Python workspace")).action(
    (options: ClientOptions) =>
      withClient(options, async (client, signal) => {
        // Its own workspace, so that the user's variables are left alone.
        const workspace = `demo-${randomHex(8)}`;
        try {
          for (const [title, code] of Object.entries(TOUR)) {
            console.log(`\n# ${title}\n${code.replace(/^/gm, ">>> ")}`);
            if (!(await runAndPrint(client, { code, workspace }, signal))) throw new Error("The tour stopped here.");
          }
        } finally {
          await client.call("reset_environment", { workspace });
        }
        console.log("\nLinks work while `fermiac start` runs. It also prints how to connect ChatGPT or Claude.");
      }),
  );
}
