// A local Worker keeps everything on one disk, and its storage does not say why a write failed. So it asks the launcher
// whether the disk is full.
import { FermiacError } from "../protocol/errors.ts";
import type { Settings } from "../settings.ts";

/** Whether `bytes` more would not fit. Asking also makes the launcher give up reserved room, if none else is left. */
export async function isDiskFull({ DISK }: Settings, bytes = 0): Promise<boolean> {
  return DISK !== undefined && (await DISK.fetch(`http://disk/?bytes=${bytes}`)).json<boolean>();
}

export const diskFull = (): FermiacError =>
  new FermiacError(
    "disk_full",
    "The server's disk is full.",
    "Delete runs or uploads with delete_data, or ask the operator to free space.",
  );
