import { findClosing, findOutside, type Token, tokenize } from "./tokens.ts";

const BLOCK_NAMES = [
  "functions",
  "data",
  "transformed data",
  "parameters",
  "transformed parameters",
  "model",
  "generated quantities",
] as const;
export type BlockName = (typeof BLOCK_NAMES)[number];

export interface Block {
  /** What is between the braces. */
  tokens: Token[];
  /** Offsets into the program: of the block's name, just after its `{`, and of its `}`. */
  start: number;
  bodyStart: number;
  bodyEnd: number;
}

export type Blocks = Partial<Record<BlockName, Block>>;

export function splitBlocks(code: string): Blocks {
  const tokens = tokenize(code);
  const blocks: Blocks = {};
  for (let at = 0; at < tokens.length; ) {
    const open = findOutside(tokens, ["{"], at);
    const close = findClosing(tokens, open);
    const heading = tokens
      .slice(at, open)
      .map(({ text }) => text)
      .join(" ");
    const name = BLOCK_NAMES.find((known) => known === heading);
    if (name) {
      blocks[name] = {
        tokens: tokens.slice(open + 1, close),
        start: tokens[at]?.start ?? 0,
        bodyStart: tokens[open]?.end ?? code.length,
        bodyEnd: tokens[close]?.start ?? code.length,
      };
    }
    at = close + 1;
  }
  return blocks;
}
