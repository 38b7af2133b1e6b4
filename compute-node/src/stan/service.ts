import type { ComputeNode, Service } from "../service.ts";

export async function startStanService(_node: ComputeNode): Promise<Service> {
  return { handlers: [] };
}
