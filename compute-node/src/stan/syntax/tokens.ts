// Enough of Stan's grammar to read declarations. It never rejects a program: stanc is the judge of that.

export interface Token {
  kind: "name" | "number" | "string" | "symbol";
  text: string;
  /** Offsets into the program. */
  start: number;
  end: number;
  line: number;
}

const TOKEN =
  /(\s+|\/\/[^\r\n]*|\/\*[\s\S]*?(?:\*\/|$))|([A-Za-z]\w*)|((?:\d[\d_]*(?:\.[\d_]*)?|\.\d[\d_]*)(?:[eE][+-]?\d+)?i?)|("[^"\r\n]*"?)|%\/%|\.[*/]=?|\.\^|[-+*/<>=!]=|&&|\|\||[\s\S]/g;

/** Comments and white space are left out. */
export function tokenize(code: string): Token[] {
  const tokens: Token[] = [];
  let line = 1;
  for (const { 0: text, 1: blank, 2: name, 3: number, 4: string, index: start } of code.matchAll(TOKEN)) {
    if (blank) {
      line += blank.split("\n").length - 1;
      continue;
    }
    const kind = name ? "name" : number ? "number" : string ? "string" : "symbol";
    tokens.push({ kind, text, start, end: start + text.length, line });
  }
  return tokens;
}

const NESTING = new Map(Object.entries({ "(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1 }));

/** The index of the first of `texts`, from `from` on, that no bracket encloses; the length if there is none. */
export function findOutside(tokens: Token[], texts: string[], from = 0): number {
  let depth = 0;
  for (let at = from; at < tokens.length; at++) {
    const text = tokens[at]?.text ?? "";
    if (depth === 0 && texts.includes(text)) return at;
    depth += NESTING.get(text) ?? 0;
  }
  return tokens.length;
}

/** The index of the bracket that closes the one at `open`. */
export const findClosing = (tokens: Token[], open: number): number => findOutside(tokens, [")", "]", "}"], open + 1);

export function splitAtCommas(tokens: Token[]): Token[][] {
  const parts: Token[][] = [];
  for (let start = 0; start < tokens.length; ) {
    const comma = findOutside(tokens, [","], start);
    parts.push(tokens.slice(start, comma));
    start = comma + 1;
  }
  return parts;
}
