import { FermiacError } from "../../../../src/protocol/errors.ts";
import { spell, type Token } from "./tokens.ts";
import type { BlockName, Outdated, Position } from "./tree.ts";

/** The parser's place among the tokens. */
export class Cursor {
  block: BlockName = "functions";
  readonly outdated: Outdated[] = [];
  readonly #tokens: Token[];
  #at = 0;

  constructor(tokens: Token[]) {
    this.#tokens = tokens.filter(({ kind }) => kind !== "old comment");
    for (const { kind, text, line } of tokens) {
      if (kind === "old comment" && !text.startsWith("#include")) this.outdate(line, text, `//${text.slice(1)}`);
    }
  }

  outdate(line: number, written: string, replacement: string): void {
    this.outdated.push({ line, written, replacement });
  }

  peek(ahead = 0): Token | undefined {
    return this.#tokens[this.#at + ahead];
  }

  sees(...texts: string[]): boolean {
    return texts.includes(this.peek()?.text ?? "");
  }

  next(): Token {
    return this.#tokens[this.#at++] ?? this.fail();
  }

  take(...texts: string[]): boolean {
    return this.sees(...texts) && ++this.#at > 0;
  }

  expect(text: string): Token {
    return this.sees(text) ? this.next() : this.fail();
  }

  name(): Token {
    return this.peek()?.kind === "name" ? this.next() : this.fail();
  }

  /**
   * Throws a syntax error at the current token. Users seldom see it, since stanc is asked first and explains mistakes
   * better.
   */
  fail(): never {
    const token = this.peek();
    const message = token ? `Unexpected ${token.text} on line ${token.line}.` : "The program ends too soon.";
    throw new FermiacError("stan_syntax_error", message, "Fix the program and try again.");
  }

  /** Marks where a node starts. The result gives a node its position, from there to the last token taken. */
  mark() {
    const { start = 0, line = 1 } = this.peek() ?? {};
    return <const Body extends object>(body: Body): Body & Position =>
      Object.assign(body, { start, end: Math.max(start, this.peek(-1)?.end ?? 0), line });
  }

  /** Runs `parse`, and returns its result with the text that it took. */
  quoting<Value>(parse: (cursor: Cursor) => Value): [Value, string] {
    const from = this.#at;
    return [parse(this), spell(this.#tokens.slice(from, this.#at))];
  }

  /** The items up to `close`, which is taken too. The `|` of a density separates them as a comma does. */
  list<Item>(close: string, item: (cursor: Cursor) => Item): Item[] {
    if (this.take(close)) return [];
    const items: Item[] = [];
    do items.push(item(this));
    while (this.take(",", "|") && !(this.peek(-1)?.text === "|" && this.sees(close)));
    this.expect(close);
    return items;
  }
}
