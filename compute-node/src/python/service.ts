import type { ComputeNode, Service } from "../service.ts";

export async function startPythonService(_node: ComputeNode): Promise<Service> {
  return { handlers: [] };
}
