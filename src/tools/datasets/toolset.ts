import { datasetsTable } from "../../hub/tables/datasets.ts";
import { sharesTable } from "../../hub/tables/shares.ts";
import { uploadsTable } from "../../hub/tables/uploads.ts";
import type { Toolset } from "../tool.ts";
import { datasetAnswers } from "./answers.ts";
import { getDataSummary } from "./get-data-summary.ts";
import { getUploadInstructions } from "./get-upload-instructions.ts";
import { listDatasets } from "./list-datasets.ts";
import { datasetOperations } from "./operations.ts";
import { shareDataset } from "./share-dataset.ts";
import { transferOperations } from "./transfers.ts";
import { uploadDataset } from "./upload-dataset.ts";
import { readUploadEnd } from "./uploading.ts";

export const datasetToolset: Toolset = {
  tools: [listDatasets, getDataSummary, getUploadInstructions, uploadDataset, shareDataset],
  tables: [datasetsTable, uploadsTable, sharesTable],
  operations: [...datasetOperations, ...transferOperations],
  jobEnds: [readUploadEnd],
  answers: datasetAnswers,
};
