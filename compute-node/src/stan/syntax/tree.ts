// The syntax tree of a Stan program. Every kind of node has a name of its own, so `kind` alone tells them apart.

/** Offsets into the program. */
export interface Span {
  start: number;
  end: number;
}

export interface Position extends Span {
  /** Of the start, counted from 1. */
  line: number;
}

export const BLOCK_NAMES = [
  "functions",
  "data",
  "transformed data",
  "parameters",
  "transformed parameters",
  "model",
  "generated quantities",
] as const;
export type BlockName = (typeof BLOCK_NAMES)[number];

export interface Tree {
  code: string;
  /** In the order of the text. */
  blocks: Partial<Record<BlockName, Block>>;
  /** Forward declarations are left out. */
  functions: FunctionDefinition[];
  /** Old syntax that the parser passed over. There is none in a program that stanc accepts. */
  outdated: Outdated[];
}

export interface Outdated {
  line: number;
  written: string;
  replacement: string;
}

export interface Block extends Position {
  name: BlockName;
  /** Offsets of what lies between the braces. */
  bodyStart: number;
  bodyEnd: number;
  /** Empty for the functions block. */
  statements: Statement[];
}

export interface FunctionDefinition extends Position {
  kind: "function";
  name: string;
  /** Absent for `void`. */
  returns?: Type;
  parameters: Map<string, Variable>;
  body: Statement;
}

export interface Shape {
  arrayDimensions: number;
  element: "scalar" | "vector" | "row_vector" | "matrix" | "other";
}

export interface Type extends Shape, Position {
  /** The type under any `array`, such as `int`, `vector`, `simplex` or `tuple`. */
  name: string;
  /** Both are empty in a function's signature, where types have no sizes. */
  arraySizes: Expression[];
  sizes: Expression[];
  constraints: Partial<Record<"lower" | "upper" | "offset" | "multiplier", Expression>>;
  /** Of a tuple. */
  members: Type[];
}

/** Its position is that of its name where it is declared. */
export interface Variable extends Position {
  name: string;
  block: BlockName;
  /** A `global` is at the top level of a block other than `model`, and a `counter` belongs to a `for`. */
  role: "global" | "local" | "argument" | "counter";
  /** Absent for a counter that runs over a container. */
  type?: Type;
  /** What its declaration assigns. */
  value?: Expression;
}

export type ExpressionBody =
  | { kind: "number"; value: number; isInt: boolean }
  | { kind: "imaginary" }
  | { kind: "string"; text: string }
  /** It has a `variable`, or `definitions` if it names one of the program's functions, or neither if it is undeclared. */
  | { kind: "name"; name: string; variable?: Variable; definitions?: FunctionDefinition[] }
  /** `definitions` are the overloads that the program itself gives this function. */
  | { kind: "call"; name: string; nameStart: number; parts: Expression[]; definitions?: FunctionDefinition[] }
  /** The indexed value, then its indices. */
  | { kind: "index"; parts: Expression[] }
  /** One part for a prefix or `'`, two for an infix, and three for `?`. */
  | { kind: "operator"; symbol: string; parts: Expression[] }
  /** `parts` are the ends that are given. */
  | { kind: "range"; from?: Expression; to?: Expression; parts: Expression[] }
  /** The literals `{a, b}`, `[a, b]` and `(a, b)`. */
  | { kind: "array"; parts: Expression[] }
  | { kind: "row"; parts: Expression[] }
  | { kind: "tuple"; parts: Expression[] }
  /** `pair.1` */
  | { kind: "member"; parts: Expression[] };

/** Its span takes in any parentheses around it. */
export type Expression = ExpressionBody & Position;

export type StatementBody =
  /** `parts` are the type's sizes and constraints, in the order of the text. */
  | { kind: "declare"; type: Type; parts: Expression[]; variables: Variable[] }
  | { kind: "assign"; target: Expression; symbol: string; value: Expression }
  /** For `y ~ d(a) T[l, u]`, `parts` are the call `d_lpdf(y, a)`, whether or not `d` is discrete, and then `l` and `u`. */
  | { kind: "increment"; form: "~" | "target" | "jacobian"; parts: Expression[] }
  /** A call made for its effect, which includes `print`, `reject` and `fatal_error`. */
  | { kind: "effect"; call: Expression }
  | { kind: "if"; condition: Expression; branches: Statement[] }
  | { kind: "for"; counter: Variable; over: Expression; body: Statement }
  | { kind: "while"; condition: Expression; body: Statement }
  /** Also a lone `;`, and a `profile`. */
  | { kind: "block"; body: Statement[] }
  | { kind: "return"; value?: Expression }
  /** `break` or `continue` */
  | { kind: "jump" };

export type Statement = StatementBody & Position;

export type Node = Expression | Statement | FunctionDefinition;
export type NodeOf<Kind extends Node["kind"]> = Extract<Node, { kind: Kind }>;

export const partsOf = (expression: Expression): Expression[] => ("parts" in expression ? expression.parts : []);

/** `y[i, j]` gives `y`. */
export const indexed = (value: Expression): Expression =>
  value.kind === "index" && value.parts[0] ? indexed(value.parts[0]) : value;

/** What picks among the node's other parts. */
export function conditionOf(node: Node): Expression | undefined {
  if (node.kind === "operator") return ["?", "&&", "||"].includes(node.symbol) ? node.parts[0] : undefined;
  return "condition" in node ? node.condition : undefined;
}

/** The declared sizes of the variable that an expression names. */
export function sizesOf(value: Expression | undefined): Expression[] {
  const type = value?.kind === "name" ? value.variable?.type : undefined;
  return type ? [...type.arraySizes, ...type.sizes] : [];
}

export const isName = (expression: Expression | undefined, name: string | undefined): boolean =>
  expression?.kind === "name" && expression.name === name;

export const isNumber = (expression: Expression | undefined, value: number): boolean =>
  expression?.kind === "number" && expression.value === value;

/** `normal_lpdf`, `normal_lupdf`, `poisson_lpmf` and `poisson_lupmf` all end in `_lpdf` here, as a `~` does. */
export const densityName = (name: string): string => name.replace(/_lu?p[dm]f$/, "_lpdf");
