import { comparisonsTable } from "../../hub/tables/comparisons.ts";
import { reportsTable } from "../../hub/tables/reports.ts";
import type { Toolset } from "../tool.ts";
import { writeUpOperation } from "./view.ts";
import { writeReport } from "./write-report.ts";

export const reportToolset: Toolset = {
  tools: [writeReport],
  tables: [reportsTable, comparisonsTable],
  operations: [writeUpOperation],
};
