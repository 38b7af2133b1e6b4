import type { FunctionTool } from "../../protocol/objects.ts";
import type { Table } from "./migrate.ts";

export const librariesTable: Table = {
  name: "library_tools",
  migrations: ["CREATE TABLE library_tools (node_id TEXT NOT NULL, tool TEXT NOT NULL)"],
};

export function offeredTools(sql: SqlStorage): { nodeId: string; tool: FunctionTool }[] {
  const rows = sql.exec<{ node_id: string; tool: string }>("SELECT * FROM library_tools ORDER BY rowid");
  return rows.toArray().map(({ node_id, tool }) => ({ nodeId: node_id, tool: JSON.parse(tool) }));
}

export function replaceOfferedTools(sql: SqlStorage, nodeId: string, tools: FunctionTool[]): void {
  sql.exec("DELETE FROM library_tools WHERE node_id = ?", nodeId);
  for (const tool of tools) sql.exec("INSERT INTO library_tools VALUES (?, ?)", nodeId, JSON.stringify(tool));
}
