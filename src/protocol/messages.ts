// What a node and the Hub say over their WebSocket. Bytes and questions go over HTTPS.
import { z } from "zod";
import { errorResultSchema } from "./errors.ts";
import { nameSchema } from "./names.ts";
import { nodeAllowanceSchema } from "./usage.ts";

/** Raised whenever a Worker and a node from different commits could misread each other. */
export const PROTOCOL_VERSION = 2;
export const PROTOCOL_HEADER = "fermiac-protocol";
export const NODE_HEADER = "fermiac-node";

export const HEARTBEAT = { ping: "ping", pong: "pong", everyMs: 10_000, silentMs: 35_000 } as const;

/** The Hub closes a socket with this code when another process connects as the same node. */
export const CLOSE_REPLACED = 4001;

export const progressSchema = z.looseObject({
  stage: z.string(),
  message: z.string().optional(),
  /** How much of the whole job is done, from 0 to 1. */
  fraction: z.number().optional(),
});
export type Progress = z.infer<typeof progressSchema>;

/** Output for a caller that asked to see it as it happens. It is never stored. */
const jobEventSchema = z.object({ name: z.string(), data: z.record(z.string(), z.unknown()) });
export type JobEvent = z.infer<typeof jobEventSchema>;

const jobHeaderSchema = z.object({
  id: z.string().regex(/^job_[0-9a-f]{16}$/),
  user: nameSchema,
  /** The tool that the user called. */
  tool: z.string(),
  kind: z.string(),
  durable: z.boolean(),
  /** The Worker's origin as the user reaches it, for links. */
  origin: z.string(),
  /** Small facts that the Hub wants back when the job ends. */
  memo: z.record(z.string(), z.unknown()),
});
export type JobHeader = z.infer<typeof jobHeaderSchema>;

export type Outcome<Value = unknown> =
  { ok: true; value: Value } | { ok: false; error: z.infer<typeof errorResultSchema> };

const outcomeSchema: z.ZodType<Outcome> = z.discriminatedUnion("ok", [
  z.object({ ok: z.literal(true), value: z.unknown() }),
  z.object({ ok: z.literal(false), error: errorResultSchema }),
]);

const nodeProfileSchema = z.object({
  name: z.string().max(256),
  cores: z.number().int().positive(),
  sandboxed: z.boolean(),
  python: z.boolean(),
  stan: z.boolean().default(true),
  scores: z.boolean(),
  launcher: z.string(),
  limits: z.record(z.string(), z.number()),
});
export type NodeProfile = z.infer<typeof nodeProfileSchema>;

const helloSchema = z.object({
  type: z.literal("hello"),
  boot: z.string().max(64),
  /** The boot id of the last orderly stop. It does not count as a death against the jobs that were running. */
  stoppedBoot: z.string().nullable(),
  profile: nodeProfileSchema,
  /** The jobs that the node is running, or has finished with no acknowledgement yet. */
  jobs: z.array(jobHeaderSchema),
});
export type Hello = z.infer<typeof helloSchema>;

export const nodeMessageSchema = z.discriminatedUnion("type", [
  helloSchema,
  z.object({ type: z.literal("started"), id: z.string() }),
  z.object({ type: z.literal("progress"), id: z.string(), progress: progressSchema }),
  z.object({ type: z.literal("event"), id: z.string(), event: jobEventSchema }),
  z.object({ type: z.literal("done"), id: z.string(), outcome: outcomeSchema }),
]);
export type NodeMessage = z.infer<typeof nodeMessageSchema>;

export const hubMessageSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("welcome") }),
  /** Jobs on their last try run one at a time, so that one which kills its node takes no other with it. */
  z.object({ type: z.literal("job"), job: jobHeaderSchema, args: z.unknown(), lastTry: z.boolean() }),
  /** The limits of every user who has any. Each message replaces the previous list. */
  z.object({ type: z.literal("allowances"), allowances: z.array(z.tuple([nameSchema, nodeAllowanceSchema])) }),
  z.object({ type: z.literal("cancel"), id: z.string() }),
  z.object({ type: z.literal("ack"), id: z.string() }),
  z.object({ type: z.literal("refused"), reason: z.string() }),
]);
export type HubMessage = z.infer<typeof hubMessageSchema>;

/** The message in a frame, or why it is not one. The reason never quotes the frame. */
export function parseMessage<Message>(schema: z.ZodType<Message>, frame: string): Message | Error {
  try {
    const parsed = schema.safeParse(JSON.parse(frame));
    if (parsed.success) return parsed.data;
    return new Error(`The message is malformed at: ${parsed.error.issues[0]?.path.join(".") || "its top level"}.`);
  } catch {
    return new Error("The message is not JSON.");
  }
}
