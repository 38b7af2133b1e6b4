// A Stan program as far as the flow of data needs it.

export type Expression =
  | { kind: "number"; value: number }
  | { kind: "name"; name: string }
  | { kind: "call"; name: string; parts: Expression[] }
  /** The indexed value, then its indices. */
  | { kind: "index"; parts: Expression[] }
  | { kind: "operator"; symbol: string; parts: Expression[] }
  | { kind: "range"; parts: Expression[] }
  /** Strings, tuples and literal containers. */
  | { kind: "other"; parts: Expression[] };

export interface Shape {
  arrayDimensions: number;
  element: "scalar" | "vector" | "row_vector" | "matrix" | "other";
}

export type StatementBody =
  /** `parts` are the sizes and constraints. */
  | { kind: "declare"; shape: Shape; parts: Expression[]; variables: { name: string; value?: Expression }[] }
  | { kind: "assign"; target: Expression; symbol: string; value: Expression }
  /** `~`, `target +=` and `jacobian +=`. */
  | { kind: "increment"; parts: Expression[] }
  /** Also `print`, `reject` and `fatal_error`. */
  | { kind: "call"; call: Expression }
  | { kind: "if"; condition: Expression; branches: Statement[] }
  | { kind: "for"; variable: string; over: Expression; body: Statement }
  | { kind: "while"; condition: Expression; body: Statement }
  | { kind: "block"; body: Statement[] }
  /** `break` and `continue`. */
  | { kind: "jump" };

/** With its offsets into the program. */
export type Statement = StatementBody & { start: number; end: number };

export const partsOf = (expression: Expression): Expression[] => ("parts" in expression ? expression.parts : []);

export const isName = (expression: Expression | undefined, name: string | undefined): boolean =>
  expression?.kind === "name" && expression.name === name;
