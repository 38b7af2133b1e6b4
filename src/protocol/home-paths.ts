// The addresses of the pages that a signed-in user sees. They carry no credential.

const segments = (name: string): string => name.split("/").map(encodeURIComponent).join("/");

/** `path` with those of the fields that have a value. */
export function withQuery(path: string, fields: Record<string, string | number | undefined>): string {
  const given = Object.entries(fields).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  return given.length > 0 ? `${path}?${new URLSearchParams(given)}` : path;
}

export const HOME_PATHS = {
  list: (name: string) => `/home/${name}`,
  run: (runId: string) => `/home/runs/${segments(runId)}`,
  report: (reportId: string) => `/home/reports/${segments(reportId)}`,
  job: (jobId: string) => `/home/jobs/${segments(jobId)}`,
  dataset: (name: string) => `/home/datasets/${segments(name)}`,
  history: (dataset: string) => `/home/history/${segments(dataset)}`,
  download: (dataset: string) => `/home/download/${segments(dataset)}`,
  workspace: (name: string) => `/home/workspaces/${segments(name)}`,
  /** Leads to the page for uploading a dataset, or else files to a workspace. */
  upload: (target: { name?: string; workspace?: string } = {}) => withQuery("/home/upload", target),
  /** Asks before it makes a change that cannot be undone. */
  confirm: (action: string, subject: Record<string, string>) => withQuery(`/home/confirm/${action}`, subject),
  connect: "/home/connect",
};
