// The variants of a program that stanli is given: see `native/stanli.hpp` and `native/lifted.hpp`.
import { type BlockName, type Blocks, splitBlocks } from "../syntax/blocks.ts";
import { type Declaration, declarationsOf } from "../syntax/declarations.ts";
import { tokenize } from "../syntax/tokens.ts";
import type { Case, Program } from "./types.ts";

/** When stanli cannot run a program's outputs, it drops them with a warning. The host looks for this last one. */
const END_MARK = "real fermiac_end_ = 0;";

type Bodies = Record<BlockName, string>;

function bodiesOf(code: string, blocks: Blocks): Bodies {
  const body = (name: BlockName) => code.slice(blocks[name]?.bodyStart ?? 0, blocks[name]?.bodyEnd ?? 0);
  return {
    functions: body("functions"),
    data: body("data"),
    "transformed data": body("transformed data"),
    parameters: body("parameters"),
    "transformed parameters": body("transformed parameters"),
    model: body("model"),
    "generated quantities": body("generated quantities"),
  };
}

const assemble = (bodies: Bodies): string =>
  Object.entries(bodies)
    .map(([name, body]) => `${name} {${body}${name === "generated quantities" ? END_MARK : ""}}`)
    .join("\n");

/** The data variables, each declared alone, that the blocks name nowhere else. */
function unreadIn(blocks: Blocks): Declaration[] {
  const mentions = Map.groupBy(
    Object.values(blocks).flatMap(({ tokens }) => tokens),
    ({ text }) => text,
  );
  const statements = Map.groupBy(declarationsOf(blocks.data), ({ start }) => start);
  return [...statements.values()]
    .filter(({ length }) => length === 1)
    .flat()
    .filter(({ name }) => mentions.get(name)?.length === 1);
}

function dataWithout(code: string, blocks: Blocks, removed: Declaration[]): string {
  const starts = [blocks.data?.bodyStart ?? 0, ...removed.map(({ end }) => end)];
  const ends = [...removed.map(({ start }) => start), blocks.data?.bodyEnd ?? 0];
  return starts.map((start, i) => code.slice(start, ends[i])).join("");
}

/** How the messages of the program's `reject` statements begin. */
function rejectionsIn(code: string): string[] {
  const tokens = tokenize(code);
  const texts = tokens.filter(({ kind }, i) => kind === "string" && tokens[i - 2]?.text === "reject");
  return texts.map(({ text }) => text.slice(1, -1)).filter(Boolean);
}

/** With `cautious`, the host declines data on which stanli could accept a program that CmdStan refuses. */
export function stanliSource({ code }: Program, cautious: boolean): object {
  const { model: _, ...blocks } = splitBlocks(code);
  const bodies = bodiesOf(code, splitBlocks(code));
  const unread = unreadIn(blocks);
  return {
    variants: [
      assemble({ ...bodies, "generated quantities": "" }),
      assemble({ ...bodies, model: "" }),
      assemble({ ...bodies, model: "", data: dataWithout(code, blocks, unread) }),
    ],
    unread: unread.map(({ name }) => name),
    cautious,
    rejections: rejectionsIn(code),
  };
}

/** Makes parameters of real data that only generated quantities read. Their declarations move there, bounds and all. */
function lift(code: string, names: Set<string>): object | undefined {
  const { model: _, "generated quantities": generated, ...earlier } = splitBlocks(code);
  const lifted = unreadIn(earlier).filter(
    ({ name, scalar, sizes }) => names.has(name) && scalar === "real" && sizes.length < 2,
  );
  if (lifted.length < names.size) return undefined;
  const declared = ({ start, end }: Declaration) => code.slice(start, end - 1);
  const parameters = lifted.map((variable) => {
    // The first bracket could be in a bound instead. The host tries the lifted program before it trusts it.
    const size = /\[[^\]]*\]/.exec(declared(variable))?.[0];
    const type = variable.type.endsWith("vector")
      ? variable.type + size
      : variable.sizes.length > 0
        ? `array${size} real`
        : "real";
    return `${type} ${variable.name}_lifted_;`;
  });
  const bodies = bodiesOf(code, { ...earlier, ...(generated && { "generated quantities": generated }) });
  const program = assemble({
    ...bodies,
    data: dataWithout(code, earlier, lifted),
    parameters: bodies.parameters + parameters.join(""),
    "generated quantities":
      lifted.map((each) => `${declared(each)} = ${each.name}_lifted_;`).join("") + bodies["generated quantities"],
  });
  return { variants: ["", program], rejections: [], variables: lifted.map(({ name }) => name) };
}

/** Gives the lifted program for a query that asks only for generated quantities and changes only cells. */
export function createLifter({ code, generatedQuantities }: Program) {
  const known = new Map<string, object | undefined>();
  return (outputs: string[], cases: Case[]): object | undefined => {
    if (cases.some(({ data }) => data) || !outputs.every((name) => name in generatedQuantities)) return undefined;
    const names = new Set<string>();
    for (const { cells = [] } of cases) for (const [name] of cells) names.add(name);
    const key = [...names].sort().join();
    if (key && !known.has(key)) known.set(key, lift(code, names));
    return known.get(key);
  };
}
