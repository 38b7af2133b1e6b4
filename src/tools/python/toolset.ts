import { handlesTable } from "../../hub/tables/handles.ts";
import { librariesTable } from "../../hub/tables/libraries.ts";
import { workspacesTable } from "../../hub/tables/workspaces.ts";
import type { Toolset } from "../tool.ts";
import { analyzeImports } from "./analyze-imports.ts";
import { callFunction } from "./call-function.ts";
import { callObjectMethod } from "./call-object-method.ts";
import { executePython, streamPython } from "./execute-python.ts";
import { exposedFunctions, offerToolsAnswer } from "./exposed.ts";
import { getAvailableLibraries } from "./get-available-libraries.ts";
import { inspectLibrary } from "./inspect-library.ts";
import { installPackages } from "./install-packages.ts";
import { listObjects } from "./list-objects.ts";
import { releaseObjects } from "./release-objects.ts";
import { resetEnvironment } from "./reset-environment.ts";
import { kernelAnswers, workspaceJobEnd } from "./workspace-state.ts";

export const pythonToolset: Toolset = {
  tools: [
    executePython,
    analyzeImports,
    resetEnvironment,
    getAvailableLibraries,
    installPackages,
    inspectLibrary,
    callFunction,
    callObjectMethod,
    listObjects,
    releaseObjects,
  ],
  tables: [workspacesTable, handlesTable, librariesTable],
  operations: [streamPython],
  jobEnds: [workspaceJobEnd],
  answers: [...kernelAnswers, offerToolsAnswer],
  exposed: exposedFunctions,
};
