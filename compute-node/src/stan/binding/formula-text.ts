// Finds the columns that a formula names. The formula worker is sent these and no others.

export interface FormulaText {
  /** As the caller wrote it. */
  text: string;
  /** For formulaic, which needs backticks around a name such as Sepal.Length. */
  quoted: string;
  /** By the name that the formula uses. */
  columns: Map<string, string>;
}

const TOKEN = /`([^`]*)`|\bQ\((["'])(.*?)\2\)|"[^"]*"|'[^']*'|[\p{L}\p{N}_.]+(\s*\(|\s*=(?!=))?/gu;

export function readFormula(text: string, findColumn: (name: string) => string | undefined): FormulaText {
  const columns = new Map<string, string>();
  const quoted = text.replace(
    TOKEN,
    (token, inBackticks?: string, _?: string, inQ?: string, callOrKeyword?: string) => {
      const name = inBackticks ?? inQ ?? (callOrKeyword || !/^[\p{L}_]/u.test(token) ? undefined : token);
      const column = name === undefined ? undefined : findColumn(name);
      if (name === undefined || column === undefined) return inQ === undefined ? token : `\`${inQ}\``;
      columns.set(name, column);
      return token === name && !/\.|^(class|lambda|yield|return|from|in|is|as|global|pass|del)$/.test(name)
        ? name
        : `\`${name}\``;
    },
  );
  return { text, quoted, columns };
}
