import type { Toolset } from "../tool.ts";
import { exportNotebook } from "./export-notebook.ts";
import { listFiles, listFilesEnd } from "./list-files.ts";
import { fileOperations, writeFileEnd } from "./transfers.ts";
import { uploadFile } from "./upload-file.ts";

export const fileToolset: Toolset = {
  tools: [uploadFile, listFiles, exportNotebook],
  operations: fileOperations,
  jobEnds: [listFilesEnd, writeFileEnd],
};
