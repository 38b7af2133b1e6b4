// Reads a whole Stan program. It accepts more than Stan does: stanc is the judge of a program.
import { Cursor } from "./cursor.ts";
import { parseFunction, parseUntilBrace } from "./parse-statement.ts";
import { resolveNames } from "./resolve.ts";
import { tokenize } from "./tokens.ts";
import { BLOCK_NAMES, type Block, type FunctionDefinition, type Tree } from "./tree.ts";

function parseBlock(cursor: Cursor, functions: FunctionDefinition[]): Block {
  const node = cursor.mark();
  const words = cursor.sees("transformed", "generated") ? [cursor.next(), cursor.next()] : [cursor.next()];
  const heading = words.map(({ text }) => text).join(" ");
  const name = BLOCK_NAMES.find((known) => known === heading) ?? cursor.fail();
  cursor.block = name;
  const bodyStart = cursor.expect("{").end;
  while (name === "functions" && !cursor.sees("}")) {
    const definition = parseFunction(cursor);
    if (definition) functions.push(definition);
  }
  const statements = parseUntilBrace(cursor);
  return node({ name, statements, bodyStart, bodyEnd: cursor.peek(-1)?.start ?? 0 });
}

/** Throws `stan_syntax_error`, or a RangeError for nesting deeper than the stack. */
export function parse(code: string): Tree {
  const cursor = new Cursor(tokenize(code));
  const tree: Tree = { code, blocks: {}, functions: [], outdated: cursor.outdated };
  while (cursor.peek()) {
    const block = parseBlock(cursor, tree.functions);
    tree.blocks[block.name] = block;
  }
  resolveNames(tree);
  return tree;
}
