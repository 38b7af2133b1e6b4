// Answers `load_dataset`, `save_dataset`, `load_run`, `%pip` and `%history`.
import { link, rm } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { datasetNameSchema, type UploadResult } from "../../../src/protocol/datasets.ts";
import { FermiacError, toErrorResult } from "../../../src/protocol/errors.ts";
import { parseMessage } from "../../../src/protocol/messages.ts";
import { randomHex, runIdSchema } from "../../../src/protocol/names.ts";
import { packagesArgsSchema } from "../../../src/protocol/packages.ts";
import type { Datasets } from "../datasets/datasets.ts";
import type { UserPackages } from "../packages/user-packages.ts";
import type { ComputeNode } from "../service.ts";
import { axesOfRun } from "../stan/names/labels.ts";
import type { RunStore } from "../stan/runs/run-store.ts";
import type { KernelQuestion } from "./messages.ts";
import type { CellRecord } from "./record.ts";
import { openWorkspaceFile } from "./workspace-files.ts";

/**
 * How long the hard link in the kernel's inbox is kept. It is read at once, and later would only keep an evicted copy
 * on the disk.
 */
const READ_WITHIN_MS = 600_000;
const responsesSchema = z.array(z.string().max(300)).min(1).max(100).nullable();

/** What `save_dataset` prints. Nothing, unless it replaced a dataset. */
function replacementIn({ dataset, replaced, response_cols, remarks = [] }: UploadResult): string {
  if (!replaced) return "";
  const [before, now] = [replaced.response_cols.join(", "), response_cols.join(", ")];
  const changes = [
    replaced.notes_kept && "Its notes are kept.",
    before !== now && `The response was ${before}, and is now ${now}.`,
  ];
  return [`Replaced ${dataset}, which had ${replaced.n_train} rows.`, ...changes.filter(Boolean), ...remarks].join(" ");
}

export interface Asker {
  user: string;
  workspace: string;
  inbox: string;
  record: CellRecord;
}

/** Where a kernel's questions are answered from. */
export interface Stores {
  datasets: Datasets;
  runs: RunStore;
  packages: UserPackages;
}

async function respond(
  { datasets, runs, packages }: Stores,
  { user, workspace, inbox, record }: Asker,
  question: KernelQuestion,
  signal: AbortSignal,
): Promise<string> {
  if (question.name === "load_dataset") {
    if (!datasetNameSchema.safeParse(question.dataset).success) {
      throw new FermiacError("unknown_dataset", "That cannot name a dataset.", "list_datasets shows the names.");
    }
    const cached = await datasets.parquetFile(user, question.dataset, signal);
    const given = join(inbox, `${randomHex(16)}.parquet`);
    // The kernel cannot write there, so it may share the cache's copy.
    await link(cached, given);
    setTimeout(() => rm(given, { force: true }), READ_WITHIN_MS).unref();
    return given;
  }
  if (question.name === "save_dataset") {
    await using file = await openWorkspaceFile(workspace, question.file);
    const responses = parseMessage(responsesSchema, question.responses);
    if (responses instanceof Error)
      throw new FermiacError("invalid_arguments", "response must name 1 to 100 columns.", "");
    const saved = await datasets.save(user, question.dataset, file, signal, responses ?? undefined);
    return JSON.stringify({ dataset: saved.dataset, message: replacementIn(saved) });
  }
  if (question.name === "history") return JSON.stringify((await record.cells()).map(({ code }) => code));
  if (question.name === "install_packages") {
    const args = parseMessage(packagesArgsSchema, question.request);
    if (args instanceof Error) throw new FermiacError("invalid_arguments", "Name at most 100 packages.", "");
    return (await packages.change(user, args, signal)).message;
  }
  if (!runIdSchema.safeParse(question.run).success) {
    throw new FermiacError("unknown_run", "A run id is 12 hex digits.", "Use the run_id that sample returned.");
  }
  const local = await runs.open(user, question.run, signal);
  const labels = [...(await axesOfRun(local))].map(([name, axes]) => [name, axes.map((axis) => axis?.labels)]);
  return JSON.stringify({ folder: local.folder, labels: Object.fromEntries(labels) });
}

/** Throws only a `FermiacError`, since user code reads it. */
export function answerKernel(
  node: ComputeNode,
  stores: Stores,
  asker: Asker,
  question: KernelQuestion,
  signal: AbortSignal,
): Promise<string> {
  return respond(stores, asker, question, signal).catch((error) => {
    throw FermiacError.from(toErrorResult(error, (err) => signal.aborted || node.log.error({ err }, "defect")));
  });
}
