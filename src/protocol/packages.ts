// Packages that a user installs for themself.
import { z } from "zod";
import { defineTask } from "./tasks.ts";

export const packagesArgsSchema = z.object({
  packages: z.array(z.string().max(200)).max(100),
  uninstall: z.boolean().optional(),
  upgrade: z.boolean().optional(),
});
export type PackagesArgs = z.infer<typeof packagesArgsSchema>;

export const packagesResultSchema = z.object({
  status: z.literal("ok"),
  installed: z.array(z.string()).describe("What this call added, as name==version"),
  removed: z.array(z.string()).describe("What it removed or replaced"),
  packages: z.array(z.string()).describe("All that you have installed, with dependencies"),
  message: z.string(),
});
export type PackagesResult = z.infer<typeof packagesResultSchema>;

export const packagesTask = defineTask({
  kind: "packages",
  args: packagesArgsSchema,
  result: packagesResultSchema,
  durable: false,
});
