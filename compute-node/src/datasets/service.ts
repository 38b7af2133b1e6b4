import type { ComputeNode, Service } from "../service.ts";

export async function startDatasetService(_node: ComputeNode): Promise<Service> {
  return { handlers: [] };
}
