import type { HubServices } from "../../hub/services.ts";
import type { JobHeader } from "../../protocol/messages.ts";

export const WORKSPACE_FILE_LINK = "workspace-file";
export const WORKSPACE_UPLOAD_LINK = "workspace-upload";

/** A link to whatever is at this path of the workspace when the link is followed. */
export function linkToFile(
  { links }: HubServices,
  { user, origin }: JobHeader,
  workspace: string,
  path: string,
): string {
  const token = links.sign(WORKSPACE_FILE_LINK, `${user}/${workspace}/${path}`);
  return `${origin}/${WORKSPACE_FILE_LINK}/${token}/${encodeURIComponent(path.slice(path.lastIndexOf("/") + 1))}`;
}
