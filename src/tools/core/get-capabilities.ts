import { z } from "zod";
import { LIMITS } from "../../protocol/limits.ts";
import { PRODUCT } from "../../protocol/product.ts";
import { LOG_LIK_CONTRACT } from "../../protocol/stan.ts";
import { DEFAULT_STAN_CONFIG, STAN_TUNING } from "../../protocol/stan-config.ts";
import { callOrder } from "../instructions.ts";
import { defineTool, ok, READS } from "../tool.ts";

const SAMPLING_NOTE =
  "The defaults of iter_warmup, adapt_delta, max_treedepth and metric are those of Stan's sampler, which runs once if " +
  "you set any of them. Leave them out, and sampler auto starts with nutpie on a shorter warm-up, then tries up to " +
  "twice more to converge. A run's attempts list the settings that it used.";

const snakeCased = (fields: object) =>
  Object.fromEntries(
    Object.entries(fields).map(([name, value]) => [name.replace(/[A-Z]/g, "_$&").toLowerCase(), value]),
  );

export const getCapabilities = defineTool({
  name: "get_capabilities",
  title: "Server capabilities",
  description: "The call order, the log_lik contract, default settings, limits and the online nodes.",
  input: z.strictObject({}),
  output: z.object({
    status: z.literal("ok"),
    server: z.string(),
    version: z.string(),
    tools: z.array(z.string()),
    default_sampling_config: z.record(z.string(), z.unknown()),
    sampling_note: z.string(),
    log_lik_contract: z.string(),
    http_upload_url: z.string().nullable().describe("Null when uploads are off."),
    limits: z.record(z.string(), z.number()),
    nodes: z.array(z.looseObject({ id: z.string(), name: z.string(), cores: z.number() })),
    recommended_call_order: z.array(z.string()),
  }),
  annotations: READS,
  run(_, { hub, origin, toolNames }) {
    const tools = toolNames();
    const uploads = hub.uploadOrigin(origin);
    return ok({
      server: PRODUCT.name,
      version: PRODUCT.version,
      tools,
      default_sampling_config: { ...DEFAULT_STAN_CONFIG, ...STAN_TUNING },
      sampling_note: SAMPLING_NOTE,
      log_lik_contract: LOG_LIK_CONTRACT,
      http_upload_url: uploads && `${uploads}/dataset/{name}`,
      limits: snakeCased({ ...LIMITS, callWaitSeconds: hub.callWaitMs / 1000 }),
      nodes: hub.nodes.online().map(({ id, profile }) => ({ id, ...profile, limits: snakeCased(profile.limits) })),
      recommended_call_order: callOrder(tools.includes("sample")),
    });
  },
});
