import readWorkbook from "read-excel-file/node";
import { badTable, quote, type Source, toCell } from "./source.ts";

export async function openWorkbook(path: string): Promise<Source> {
  const sheets = await readWorkbook(path).catch(() => {
    throw badTable("The file is a zip archive, but not a readable .xlsx workbook.", "Save it again as .xlsx or CSV.");
  });
  const used = sheets.filter(({ data }) => data.length > 0);
  // A sheet of notes has no numbers under its first row.
  const tables = used.filter(({ data }) =>
    data.some((row, at) => at > 0 && row.some((cell) => typeof cell === "number")),
  );
  const candidates = tables.length > 0 ? tables : used;
  if (candidates.length > 1) {
    const names = candidates.slice(0, 5).map(({ sheet }) => quote(sheet));
    throw badTable(
      `The workbook has a table on several sheets: ${names.join(", ")}.`,
      "Save the one you want as its own file.",
    );
  }
  const { sheet = "", data = [] } = candidates[0] ?? {};
  const rows = data.map((cells, at) => ({ cells: cells.map(toCell), line: at + 1 }));
  const remarks = used.length > 1 ? [`Only the sheet ${quote(sheet)} holds a table.`] : [];
  return { format: "xlsx", remarks, batches: () => [rows] };
}
