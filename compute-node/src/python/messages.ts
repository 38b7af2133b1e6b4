// What a kernel says. User code runs in the kernel, so none of it is trusted.
import type { Readable } from "node:stream";
import { z } from "zod";
import { parseMessage } from "../../../src/protocol/messages.ts";

const LONGEST_LINE = 32 * 1024 * 1024;

/** Relative to the workspace. */
const filePath = z.string().max(4096);

const doneSchema = z.object({
  type: z.literal("done"),
  fields: z.record(z.string(), z.unknown()).default({}),
  error: z
    .object({ code: z.string(), message: z.string(), hint: z.string(), signature: z.string().optional() })
    .optional(),
  traceback: z.string().optional(),
  figures: z.array(filePath).max(20).default([]),
  /** The images for the reply itself, made small enough for it. */
  previews: z.array(filePath).max(20).default([]),
  /** Rich values, as HTML or SVG. */
  displays: z.array(filePath).max(20).default([]),
  files: z.array(filePath).max(20).default([]),
  figuresLeftOut: z.number().default(0),
  filesLeftOut: z.number().default(0),
});
export type Done = z.infer<typeof doneSchema>;

export const emptyDone = (): Done => doneSchema.parse({ type: "done" });

const questionSchema = z.discriminatedUnion("name", [
  z.object({ name: z.literal("load_dataset"), dataset: z.string() }),
  z.object({ name: z.literal("save_dataset"), dataset: z.string(), file: filePath, responses: z.string() }),
  z.object({ name: z.literal("load_run"), run: z.string() }),
  z.object({ name: z.literal("history") }),
  z.object({ name: z.literal("install_packages"), request: z.string() }),
]);
export type KernelQuestion = z.infer<typeof questionSchema>;

const kernelMessageSchema = z.discriminatedUnion("type", [
  doneSchema,
  /** These two come before and after a cell's automatic imports. `code` is the cell with the imports written in. */
  z.object({ type: z.literal("importing"), code: z.string() }),
  z.object({ type: z.literal("imported") }),
  /** The code has given way to an interrupt, and the kernel is gathering its figures. */
  z.object({ type: z.literal("stopped") }),
  /** Sent every second while an import waits for a library that is being installed. */
  z.object({ type: z.literal("waiting"), message: z.string().max(200) }),
  z.object({ type: z.literal("question"), id: z.number(), question: questionSchema }),
]);
export type KernelMessage = z.infer<typeof kernelMessageSchema>;

/** Hands on each line as a message, or as an error if it is none or has no end. */
export function readMessages(channel: Readable, receive: (message: KernelMessage | Error) => void): void {
  let pending = "";
  channel.setEncoding("utf8").on("data", (chunk: string) => {
    const lines = chunk.split("\n");
    lines[0] = pending + lines[0];
    pending = lines.pop() ?? "";
    for (const line of lines) if (!channel.destroyed) receive(parseMessage(kernelMessageSchema, line));
    if (pending.length > LONGEST_LINE) receive(new Error("The message is too long."));
  });
}
