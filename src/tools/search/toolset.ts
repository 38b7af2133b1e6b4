import type { Toolset } from "../tool.ts";
import { fetchDocument } from "./fetch.ts";
import { listRuns } from "./list-runs.ts";
import { search } from "./search.ts";

export const searchToolset: Toolset = { tools: [listRuns, search, fetchDocument] };
