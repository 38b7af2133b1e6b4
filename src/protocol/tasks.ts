import type { z } from "zod";

/** Work that the Hub gives to a node. The node checks `args` and the Hub checks `result`. */
export interface Task<Args = unknown, Result = unknown> {
  kind: string;
  args: z.ZodType<Args>;
  result: z.ZodType<Result>;
  /** A durable task is stored before it is sent, and run again if its node dies. Any other runs at most once. */
  durable: boolean;
}

export const defineTask = <Args, Result>(task: Task<Args, Result>): Task<Args, Result> => task;

/** Something that a node asks of the Hub. It is retried, so answering it twice must do no harm. */
export interface Question<Params = unknown, Answer = unknown> {
  name: string;
  params: z.ZodType<Params>;
  answer: z.ZodType<Answer>;
}

export const defineQuestion = <Params, Answer>(question: Question<Params, Answer>): Question<Params, Answer> =>
  question;
