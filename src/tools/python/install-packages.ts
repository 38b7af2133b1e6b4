import { z } from "zod";
import { findWorkspace } from "../../hub/tables/workspaces.ts";
import { nameSchema } from "../../protocol/names.ts";
import { packagesArgsSchema, packagesResultSchema, packagesTask } from "../../protocol/packages.ts";
import { DEFAULT_WORKSPACE } from "../../protocol/python.ts";
import { ADDS, defineTool } from "../tool.ts";

export const installPackages = defineTool({
  name: "install_packages",
  title: "Install packages",
  description: "Installs Python packages by name (pint>=0.24), for you alone.",
  input: z.strictObject({ ...packagesArgsSchema.omit({ upgrade: true }).shape, workspace: nameSchema.optional() }),
  output: packagesResultSchema,
  annotations: { ...ADDS, openWorldHint: true },
  run({ workspace = DEFAULT_WORKSPACE, ...args }, call) {
    // Packages are kept on a node, so with several nodes the workspace says which.
    const row = findWorkspace(call.hub.sql, call.user, workspace);
    return call.submit(packagesTask, args, { serves: "python", among: row && [row.node_id] });
  },
});
