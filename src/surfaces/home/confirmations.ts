// The changes that cannot be undone. Each is asked about first, and then made by the tool that every interface uses.
import type { Context } from "hono";
import { authOf, forgetIdentities } from "../../auth/identify.ts";
import { displayName } from "../../pages/consent.ts";
import type { Question } from "../../pages/home/forms.ts";
import { FermiacError } from "../../protocol/errors.ts";
import { HOME_PATHS } from "../../protocol/home-paths.ts";
import { type App, ask } from "../context.ts";
import type { Notice } from "./signed-in.ts";

/** The fields of the address, which say what the change is made to. */
type Subject = Partial<Record<string, string>>;

interface Confirmation {
  question(subject: Subject, c: Context<App>): Question | Promise<Question>;
  perform(subject: Subject, c: Context<App>): Promise<unknown>;
  /** The list that it belongs to. */
  back(subject: Subject): string;
  done: Notice;
}

const FOR_GOOD = "This cannot be undone.";

const unknownApp = () => new FermiacError("not_found", "You have no such app.", "It may be disconnected already.");

export const CONFIRMATIONS = new Map<string, Confirmation>(
  Object.entries({
    "delete-run": {
      question: ({ run_id }) => ({
        title: `Delete the run ${run_id}?`,
        detail: `Its draws, report and links go with it. A score stays in its dataset's history. ${FOR_GOOD}`,
        button: "Delete the run",
      }),
      perform: ({ run_id }, c) => ask(c, "delete_data", { run_id }),
      back: () => HOME_PATHS.list("runs"),
      done: "deleted",
    },
    "delete-report": {
      question: ({ report_id }) => ({
        title: `Delete ${report_id}?`,
        detail: `Its links stop working. Its runs stay. ${FOR_GOOD}`,
        button: "Delete the report",
      }),
      perform: ({ report_id }, c) => ask(c, "delete_data", { report_id }),
      back: () => HOME_PATHS.list("reports"),
      done: "deleted",
    },
    "delete-dataset": {
      question: ({ dataset }) => ({
        title: `Delete ${dataset}?`,
        detail: `It stops being shared too. Runs on it stay, and keep its rows until they are deleted. ${FOR_GOOD}`,
        button: "Delete the dataset",
      }),
      perform: ({ dataset }, c) => ask(c, "delete_data", { dataset }),
      back: () => HOME_PATHS.list("datasets"),
      done: "deleted",
    },
    "delete-workspace": {
      question: ({ workspace }) => ({
        title: `Delete the workspace ${workspace}?`,
        detail: `All its files, variables and cells go with it. ${FOR_GOOD}`,
        button: "Delete the workspace",
      }),
      perform: ({ workspace = "" }, c) => ask(c, "reset_environment", { workspace, delete: true }),
      back: () => HOME_PATHS.list("workspaces"),
      done: "deleted",
    },
    "delete-file": {
      question: ({ workspace, path }) => ({
        title: `Delete ${path}?`,
        detail: `It is in the workspace ${workspace}. ${FOR_GOOD}`,
        button: "Delete the file",
      }),
      perform: ({ workspace, path }, c) => ask(c, "delete_file", { workspace, path }),
      back: ({ workspace = "" }) => HOME_PATHS.workspace(workspace),
      done: "deleted",
    },
    "cancel-job": {
      question: ({ job_id }) => ({
        title: `Cancel ${job_id}?`,
        detail: "A fit loses what it has done so far. Python is interrupted, and usually keeps its variables.",
        button: "Cancel the job",
      }),
      perform: ({ job_id }, c) => ask(c, "cancel_job", { job_id }),
      back: () => HOME_PATHS.list("jobs"),
      done: "cancelled",
    },
    "disconnect-app": {
      async question({ id }, c) {
        const app = (await authOf(c.env).listApps(c.get("user"))).find((each) => each.id === id);
        if (!app) throw unknownApp();
        return {
          title: `Disconnect ${displayName(app.name)}?`,
          detail: "It loses its access at once. Your key, your other apps and your data stay as they are.",
          button: "Disconnect the app",
        };
      },
      async perform({ id = "" }, c) {
        if (!(await authOf(c.env).disconnectApp(c.get("user"), id))) throw unknownApp();
        forgetIdentities();
      },
      back: () => HOME_PATHS.list("apps"),
      done: "disconnected",
    },
  } satisfies Record<string, Confirmation>),
);
