import type { ComputeNode, Service } from "../service.ts";

export async function startWorkflowService(_node: ComputeNode): Promise<Service> {
  return { handlers: [] };
}
