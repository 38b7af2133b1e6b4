// After a run on stanli has been reported, its node compares it with the compiled program. The Hub keeps the queue.
import { z } from "zod";
import { nameSchema, runIdSchema } from "./names.ts";
import { runSchema } from "./runs.ts";
import { defineQuestion } from "./tasks.ts";

const dueCheckSchema = z.object({
  user: nameSchema,
  run: runSchema,
  /** The kind and the arguments of the job that made the run. */
  kind: z.string(),
  args: z.unknown(),
});
export type DueCheck = z.infer<typeof dueCheckSchema>;

/** The next of this node's runs to check. One that has no verdict after a few tries is given up. */
export const nextCheckQuestion = defineQuestion({
  name: "engine-checks.next",
  params: z.null(),
  answer: dueCheckSchema.nullable(),
});

const verdictSchema = z.discriminatedUnion("state", [
  z.object({ state: z.enum(["agreed", "not_checked"]) }),
  /** `differs` names what differed, for the sentence "the engines differ on …". It never comes from held-out labels. */
  z.object({ state: z.literal("disagreed"), differs: z.string() }),
]);
export type Verdict = z.infer<typeof verdictSchema>;

export const verdictQuestion = defineQuestion({
  name: "engine-checks.verdict",
  params: z.object({ user: nameSchema, runId: runIdSchema, verdict: verdictSchema }),
  answer: z.null(),
});
