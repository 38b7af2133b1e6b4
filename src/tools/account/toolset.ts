import { accountsTable } from "../../hub/tables/accounts.ts";
import { sweepsTable } from "../../hub/tables/sweeps.ts";
import type { Toolset } from "../tool.ts";
import { deleteData } from "./delete-data.ts";
import { listOperations } from "./lists.ts";
import { reportUsage, usageOperations } from "./usage.ts";

export const accountToolset: Toolset = {
  tools: [deleteData],
  tables: [accountsTable, sweepsTable],
  operations: [...usageOperations, ...listOperations],
  answers: [reportUsage],
};
