// A config as CmdStan's command lines.
import type { StanConfig } from "../../../../src/protocol/stan-config.ts";
import type { Inputs } from "../../launchers/recipe.ts";
import { toRequest } from "./host.ts";
import type { Fit } from "./types.ts";

export const DRAWS_FILE = "draws.csv";

export const drawsPerChain = (config: StanConfig): number => Math.ceil(config.iter_sampling / config.thin);

function initialValues({ inits }: StanConfig, chains: number[]): { init: string[]; inputs: Inputs } {
  if (typeof inits !== "object") return { init: inits === undefined ? [] : [`init=${inits}`], inputs: {} };
  const inputs = Object.fromEntries(
    chains.map((chain) => [
      `init${chain}.json`,
      { text: toRequest(Array.isArray(inits) ? (inits[chain - 1] ?? {}) : inits) },
    ]),
  );
  return { init: [`init=${Object.keys(inputs).map((name) => `in/${name}`)}`], inputs };
}

/** What one process runs, in order. NUTS has a process for each chain; the other methods have one in all. */
export function commandsFor(algorithm: Fit["algorithm"], config: StanConfig, chain: number) {
  const paths = Array.from({ length: config.chains }, (_, i) => i + 1);
  const { init, inputs } = initialValues(config, algorithm === "pathfinder" ? paths : [chain]);
  // The host passes on only a few progress lines a second.
  const refresh = Math.min(10, Math.ceil((config.iter_warmup + config.iter_sampling) / 200));
  const command = (method: string, file = DRAWS_FILE, every = 100) => [
    ...[`id=${chain}`, ...init, "random", `seed=${config.seed}`],
    ...["output", `file=out/${file}`, "sig_figs=17", `refresh=${every}`],
    ...`method=${method}`.split(" "),
  ];
  const draws = config.chains * drawsPerChain(config);
  const sample = `sample num_samples=${config.iter_sampling} thin=${config.thin}`;
  const adapt = config.iter_warmup > 0 ? `adapt delta=${config.adapt_delta}` : "adapt engaged=0";
  const nuts = `algorithm=hmc engine=nuts max_depth=${config.max_treedepth} metric=${config.metric}`;
  const commands = {
    nuts: [command(`${sample} num_warmup=${config.iter_warmup} ${adapt} ${nuts}`, DRAWS_FILE, refresh)],
    fixed_param: [command(`${sample} num_warmup=0 adapt engaged=0 algorithm=fixed_param`, DRAWS_FILE, refresh)],
    optimize: [command("optimize")],
    laplace: [command("optimize jacobian=1", "mode.csv"), command(`laplace mode=out/mode.csv draws=${draws}`)],
    pathfinder: [
      command(
        config.chains === 1
          ? `pathfinder num_paths=1 num_draws=${draws} num_psis_draws=${draws}`
          : `pathfinder num_paths=${config.chains} num_draws=${config.iter_sampling} num_psis_draws=${draws}`,
      ),
    ],
  };
  return { commands: commands[algorithm], inputs };
}
