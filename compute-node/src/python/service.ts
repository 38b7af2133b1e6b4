import { OWNER, randomHex } from "../../../src/protocol/names.ts";
import { packagesTask } from "../../../src/protocol/packages.ts";
import {
  aliasesTask,
  aliasTableSchema,
  DEFAULT_WORKSPACE,
  exportNotebookTask,
  kernelsBeginQuestion,
  workspaceTask,
} from "../../../src/protocol/python.ts";
import { watchForAddedLibraries } from "../libraries/added.ts";
import type { Libraries } from "../libraries/libraries.ts";
import { findScript } from "../libraries/load.ts";
import { userPython } from "../sandbox/user-python.ts";
import { type ComputeNode, handle, type Service } from "../service.ts";
import { fileHandlers } from "./file-handlers.ts";
import { exportNotebook } from "./notebook.ts";
import type { Stores } from "./questions.ts";
import { createSpares } from "./spares.ts";
import { Workspace, type WorkspaceOwner } from "./workspace.ts";

/** The most kernels with no variables that are kept for one user. The Hub limits those that have variables. */
const BLANK_WORKSPACES = 2;

function createWorkspaces(node: ComputeNode, services: Omit<WorkspaceOwner, "newStateId" | "forget">, prefix: string) {
  const open = new Map<string, Workspace>();
  let states = 0;
  node.onStop(async () => {
    await Promise.all(Array.from(open.values(), (workspace) => workspace.close("The node stopped.")));
  });
  return (user: string, name: string): Workspace => {
    const key = `${user}/${name}`;
    const known = open.get(key);
    if (known) return known;
    const blank = [...open.values()].filter((workspace) => workspace.user === user && workspace.isBlank);
    for (const workspace of blank.slice(0, -BLANK_WORKSPACES)) void workspace.close("The kernel held nothing.");
    const workspace = new Workspace(node, user, name, {
      ...services,
      newStateId: () => `${prefix}-${++states}`,
      forget: () => open.get(key) === workspace && open.delete(key),
    });
    open.set(key, workspace);
    return workspace;
  };
}

async function describeAliases({ sandbox, settings }: ComputeNode) {
  const { stdout } = await sandbox.run(userPython(settings, "fermiac.aliases"));
  const libraries = aliasTableSchema.parse(JSON.parse(stdout));
  const aliases = Object.values(libraries);
  const available_count = aliases.filter(({ available }) => available).length;
  return { status: "ok" as const, libraries, total_mappings: aliases.length, available_count };
}

export async function startPythonService(
  node: ComputeNode,
  services: Stores & { libraries: Libraries },
): Promise<Service> {
  const { settings } = node;
  const { libraries } = services;
  const spares = createSpares(node, libraries);
  const prefix = randomHex(16);
  const workspaceOf = createWorkspaces(node, { ...services, spares }, prefix);
  const warm = () => settings.python && settings.warmUp && workspaceOf(OWNER, DEFAULT_WORKSPACE).warm();
  let aliases: Awaited<ReturnType<typeof describeAliases>> | undefined;
  let hasAnnounced = false;

  // A node that serves libraries starts its first kernel now. Any other does so after connecting, so as to be ready
  // sooner.
  const mountsAreKnown = !settings.libraries.some((name) => findScript(name, settings.workingDir));
  if (settings.libraries.length > 0 && mountsAreKnown) warm();
  await libraries.add(settings.libraries, settings);
  if (!mountsAreKnown) warm();
  watchForAddedLibraries(node, libraries);

  const handlers = [
    handle(workspaceTask, async (args, job) => {
      if (args.stream) void job.emit({ name: "start", data: { job_id: job.id } });
      const workspace = workspaceOf(job.user, args.workspace);
      const outcome = await workspace.run(args, job);
      if (job.signal.aborted || args.request.op === "delete") return outcome;
      if (outcome.lost) workspace.warm();
      if (settings.warmUp) setImmediate(spares.keepWarm, job.user);
      return outcome;
    }),
    handle(packagesTask, (args, job) => {
      job.progress({ stage: "installing", message: args.packages.join(", ") });
      return services.packages.change(job.user, args, job.signal);
    }),
    // Code that reads the file is likely to follow.
    ...fileHandlers(node, (user, name) => settings.warmUp && workspaceOf(user, name).warm()),
    handle(exportNotebookTask, ({ workspace }, job) => exportNotebook(node, workspace, job)),
    handle(aliasesTask, async () => (aliases ??= await describeAliases(node))),
  ];
  return {
    handlers: settings.python ? handlers : [],
    async announce() {
      await Promise.all([node.hub.ask(kernelsBeginQuestion, { prefix }), libraries.offer()]);
      if (!hasAnnounced) setTimeout(warm, 100).unref();
      hasAnnounced = true;
    },
  };
}
