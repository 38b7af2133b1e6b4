// How each kind of thing reads in a list.
import { html } from "hono/html";
import type { ListedReport } from "../../hub/tables/reports.ts";
import { HOME_PATHS } from "../../protocol/home-paths.ts";
import type { ConnectedApp } from "../../protocol/keys.ts";
import { cutText } from "../../protocol/limits.ts";
import { formatDuration } from "../../protocol/sizes.ts";
import type { FileEntry } from "../../protocol/workspace-files.ts";
import type { ListedDataset, ListedWorkspace } from "../../tools/account/lists.ts";
import type { ListedJob } from "../../tools/core/list-jobs.ts";
import type { ListedRun } from "../../tools/search/list-runs.ts";
import { displayName } from "../consent.ts";
import { badge, count, type Markup, type Tone } from "../layout.ts";
import { RUN_KINDS } from "../report-parts.ts";
import { type Link, sizeText, when } from "./frame.ts";
import type { Row } from "./list.ts";

const TITLE_CHARACTERS = 160;

export const deleteLink = (kind: string, subject: Record<string, string>): Link => ({
  label: "Delete",
  href: HOME_PATHS.confirm(`delete-${kind}`, subject),
  tone: "danger",
});

export function datasetRow({ name, owner, isOwn, isStaged, rows, columns, readers }: ListedDataset): Row {
  return {
    title: name,
    href: HOME_PATHS.dataset(name),
    badge: isStaged && badge("plain", "has test rows"),
    facts: [
      `${count(rows, "row")}, ${count(columns, "column")}`,
      isOwn ? "yours" : `shared by ${owner ?? "the operator"}`,
      readers.length > 0 && `shared with ${cutText(readers.join(", "), TITLE_CHARACTERS)}`,
    ],
    links: [{ label: "Download", href: HOME_PATHS.download(name) }, isOwn && deleteLink("dataset", { dataset: name })],
  };
}

function runBadge({ status, converged, engine_check }: ListedRun): Markup {
  if (engine_check === "disagreed") return badge("bad", "withdrawn");
  if (status === "error") return badge("bad", "failed");
  return converged ? badge("good", "converged") : badge("warn", converged === false ? "not converged" : "approximate");
}

export function runRow(run: ListedRun): Row {
  const { run_id, notes, dataset, nlpd, error, created_at } = run;
  const name = `${RUN_KINDS[run.kind]} ${run_id}`;
  return {
    title: notes ? cutText(notes, TITLE_CHARACTERS) : name,
    href: HOME_PATHS.run(run_id),
    badge: runBadge(run),
    facts: [
      notes && name,
      dataset,
      nlpd !== undefined && `NLPD ${nlpd.toFixed(4)}`,
      run.bytes !== undefined && sizeText(run.bytes),
      when(created_at),
      error && cutText(error, TITLE_CHARACTERS),
    ],
    links: [deleteLink("run", { run_id })],
  };
}

export function reportRow({ id, title, run_ids, bytes, created_at }: ListedReport): Row {
  return {
    title,
    href: HOME_PATHS.report(id),
    facts: [id, run_ids.length > 0 && count(run_ids.length, "run"), sizeText(bytes), when(created_at)],
    links: [deleteLink("report", { report_id: id })],
  };
}

export function workspaceRow({ name, online, has_variables, used_at }: ListedWorkspace): Row {
  return {
    title: name,
    href: HOME_PATHS.workspace(name),
    badge: online ? has_variables && badge("good", "has variables") : badge("warn", "its computer is offline"),
    facts: [used_at && html`used ${when(used_at)}`],
    links: online ? [deleteLink("workspace", { workspace: name })] : [],
  };
}

export function fileRow(workspace: string, { path, bytes, modified_at, url }: FileEntry & { url: string }): Row {
  return {
    title: path,
    href: url,
    facts: [sizeText(bytes), when(modified_at)],
    links: [deleteLink("file", { workspace, path })],
  };
}

const JOB_BADGES: Record<ListedJob["status"], [Tone, string]> = {
  running: ["warn", "running"],
  done: ["good", "done"],
  error: ["bad", "failed"],
  cancelled: ["plain", "cancelled"],
};

export function jobRow({ job_id, tool, status, created_at, ended_at, progress }: ListedJob): Row {
  return {
    title: tool,
    href: ended_at && HOME_PATHS.job(job_id),
    badge: badge(...JOB_BADGES[status]),
    facts: [
      progress && cutText(progress.message ?? progress.stage, TITLE_CHARACTERS),
      progress?.fraction !== undefined && `${Math.round(progress.fraction * 100)}%`,
      html`started ${when(created_at)}`,
      ended_at && `took ${formatDuration((Date.parse(ended_at) - Date.parse(created_at)) / 1000)}`,
      job_id,
    ],
    links: [!ended_at && { label: "Cancel", href: HOME_PATHS.confirm("cancel-job", { job_id }), tone: "danger" }],
  };
}

export function appRow({ id, name, host, connected_at, last_used_at }: ConnectedApp): Row {
  return {
    title: displayName(name),
    facts: [
      host,
      html`connected ${when(connected_at)}`,
      last_used_at ? html`last used ${when(last_used_at)}` : "never used",
    ],
    links: [{ label: "Disconnect", href: HOME_PATHS.confirm("disconnect-app", { id }), tone: "danger" }],
  };
}
