// A score needs its data three times: without labels, with stand-ins and with the real ones. The bulk is written once.
import { constants, copyFile, open, rm } from "node:fs/promises";
import { type StanData, stanJsonChunks, writeStanData } from "../binding/stan-data.ts";
import type { Binding } from "../binding/types.ts";

function pickVariables(data: StanData, { labelSlots }: Binding, { labelled }: { labelled: boolean }): StanData {
  return new Map([...data].filter(([name]) => labelSlots.some(({ variable }) => variable === name) === labelled));
}

export const writeUnlabelled = (path: string, binding: Binding): Promise<void> =>
  writeStanData(path, pickVariables(binding.data, binding, { labelled: false }));

/** Writes a copy of the `unlabelled` file that also has the label variables of `data`. */
export async function writeLabelled(path: string, unlabelled: string, binding: Binding, data: StanData): Promise<void> {
  // A sandbox may hold a link to an earlier file of this name.
  await rm(path, { force: true });
  await copyFile(unlabelled, path, constants.COPYFILE_FICLONE);
  await using file = await open(path, "a");
  const { size } = await file.stat();
  await file.truncate(size - "}".length);
  const labels = [...stanJsonChunks(pickVariables(data, binding, { labelled: true }))].join("").slice("{".length);
  await file.write(size > "{}".length ? `,${labels}` : labels);
}
