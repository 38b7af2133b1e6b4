// The tokens of a Stan program. Only the parser reads them.

export interface Token {
  kind: "name" | "number" | "string" | "symbol" | "old comment";
  text: string;
  /** Offsets into the program. */
  start: number;
  end: number;
  line: number;
}

const TOKEN =
  /(\s+|\/\/[^\r\n]*|\/\*[\s\S]*?(?:\*\/|$))|([A-Za-z]\w*)|((?:\d[\d_]*(?:\.[\d_]*)?|\.\d[\d_]*)(?:[eE][+-]?\d[\d_]*)?i?)|("[^"\r\n]*"?)|(#[^\r\n]*)|%\/%|\.[*/]=?|\.\^|[-+*/<>=!]=|&&|\|\||[\s\S]/g;
/** What each group of `TOKEN` matches, after the first, which is for comments and white space. */
const GROUP_KINDS = ["name", "number", "string", "old comment"] as const;

/** Comments and white space are left out. */
export function tokenize(code: string): Token[] {
  const tokens: Token[] = [];
  let line = 1;
  for (const match of code.matchAll(TOKEN)) {
    const [[text, blank, ...groups], start] = [match, match.index];
    if (blank) {
      line += blank.split("\n").length - 1;
      continue;
    }
    const kind = GROUP_KINDS[groups.findIndex(Boolean)] ?? "symbol";
    tokens.push({ kind, text, start, end: start + text.length, line });
  }
  return tokens;
}

/** The tokens on one line, with a space wherever the text had anything between them. */
export const spell = (tokens: Token[]): string =>
  tokens.map(({ text, start }, at) => (start > (tokens[at - 1]?.end ?? start) ? ` ${text}` : text)).join("");
