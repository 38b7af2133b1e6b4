import { parse } from "./parse.ts";
import { type Token, tokenize } from "./tokens.ts";
import type { BlockName, Block as ParsedBlock } from "./tree.ts";

export type { BlockName };
/** @deprecated Read the tree. */
export type Block = ParsedBlock & { tokens: Token[]; code: string };
export type Blocks = Partial<Record<BlockName, Block>>;

/** @deprecated Read the tree. */
export function splitBlocks(code: string): Blocks {
  const all = tokenize(code);
  return Object.fromEntries(
    Object.values(parse(code).blocks).map((block) => {
      const tokens = all.filter(({ start }) => start >= block.bodyStart && start < block.bodyEnd);
      return [block.name, { ...block, tokens, code }];
    }),
  );
}
