// Follows the labels through a program: into values, sizes, branches, loops and the state of the random generator.
import type { BlockName, Expression, Statement, Tree } from "../syntax/tree.ts";
import { UnanalysableError } from "../syntax/unanalysable.ts";
import { assignedNames, callsAny } from "../syntax/walk.ts";
import { createKnowledge, KNOWS, type Level, type Variable } from "./knowledge.ts";
import { type Conditions, isAtRow, isProperDensity, type Site } from "./proof.ts";

export interface LabelVariable {
  atRow: Level;
  /** It holds the only response, and nothing else. */
  isResponse: boolean;
}

export interface Trace {
  /** Statements that read or write anything that the labels reach. */
  reached: Map<Statement, BlockName>;
  /** Top-level variables that the labels reach. */
  variables: Set<string>;
  /** They reach the log density itself, or the declaration of a parameter. */
  reachesTarget: boolean;
  /** Present when every value given to `log_lik` is a proper density of its row's response. */
  proof?: Conditions;
}

interface Place {
  block: BlockName;
  /** What the branches and loops around the statement know. */
  control: Level;
  /** Stands for the `break` and `continue` statements of the innermost loop. */
  jumps?: Variable;
  row?: string;
}

export function traceLabels({ blocks }: Tree, labels: Map<string, LabelVariable>): Trace {
  const knowledge = createKnowledge();
  const { scope, raise, lookUp, levelOf } = knowledge;
  const reached = new Map<Statement, BlockName>();
  const variables = new Map<object, Variable>();
  const variableOf = (key: object, facts: Variable): Variable =>
    variables.get(key) ?? (variables.set(key, facts).get(key) as Variable);
  const conditions: Conditions = {
    needsContinuousResponse: false,
    degreesOfFreedom: new Set(),
    readsEarlierRows: false,
  };
  let isProven = true;

  const controlAt = ({ control, jumps }: Place): Level => Math.max(control, jumps ? levelOf(jumps) : 0);

  /** What a statement made of `parts` knows. Calls in it pass that on to the generator and the target. */
  function evaluate(statement: Statement, parts: Expression[], place: Place): Level {
    const level = (random: boolean) =>
      parts.reduce((most, part) => Math.max(most, knowledge.read(part, place.row, random)), controlAt(place));
    const direct = level(false);
    if (callsAny(parts, /_rng$/)) raise(knowledge.generator, direct);
    if (callsAny(parts, /_(lp|jacobian)$/)) raise(knowledge.target, direct);
    if (direct > KNOWS.nothing) reached.set(statement, place.block);
    // The labels can change how many random numbers were drawn before this point. That could steer log_lik, so it ends
    // the proof. But a draw has the same distribution whatever came before it, so it need not be withheld.
    if (level(true) > Math.max(direct, KNOWS.nothingYet)) isProven = false;
    return direct;
  }

  /** Whether a value that knows this much may shape the density of the current row. */
  function isBlind(level: Level): boolean {
    if (level === KNOWS.earlier) conditions.readsEarlierRows = true;
    return level <= KNOWS.earlier;
  }

  function prove({ target, symbol, value }: Statement & { kind: "assign" }, place: Place): boolean {
    const site: Site = {
      row: place.row,
      isResponse: (name) => labels.get(name)?.isResponse === true,
      isBlind: (part) => isBlind(knowledge.read(part, place.row, true)),
    };
    const isEntry = symbol === "=" && isAtRow(target, place.row, () => true) && isBlind(controlAt(place));
    return isEntry && isProperDensity(value, site, conditions);
  }

  function declare(statement: Statement & { kind: "declare" }, place: Place): void {
    for (const declared of statement.variables) {
      const { name, value } = declared;
      // It would make `jacobian +=` an assignment.
      if (name === "jacobian") throw new UnanalysableError();
      const label = place.block === "data" ? labels.get(name) : undefined;
      const variable = variableOf(declared, { atRow: label?.atRow });
      knowledge.forget(variable);
      scope.set(name, variable);
      const level = evaluate(statement, value ? [...statement.parts, value] : statement.parts, place);
      // Other data is what it is, whatever its bounds say.
      raise(variable, label ? KNOWS.any : place.block === "data" ? KNOWS.nothing : level);
      if (place.block === "parameters") raise(knowledge.target, level);
      if (name === "log_lik" && (value || place.block !== "generated quantities")) isProven = false;
    }
    const together = statement.variables.map(({ name }) => lookUp(name));
    if (place.block === "data" || !together.some((variable) => levelOf(variable) > KNOWS.nothing)) return;
    reached.set(statement, place.block);
    // Outputs can be cut from a declaration one by one. Locals go together.
    if (statement.variables[0]?.role !== "global") for (const variable of together) raise(variable, KNOWS.nothingYet);
  }

  function inScope(run: () => void): void {
    const outer = scope.size;
    run();
    for (const [name, variable] of scope.size > outer ? [...scope].slice(outer) : []) {
      scope.delete(name);
      knowledge.forget(variable);
    }
  }

  function loop(statement: Statement & { kind: "for" | "while" }, place: Place): void {
    const head = statement.kind === "for" ? statement.over : statement.condition;
    const from = head.kind === "range" ? head.from : undefined;
    const startsRows = statement.kind === "for" && from !== undefined && place.row === undefined;
    const row = startsRows ? statement.variable : place.row;
    const jumps = variableOf(statement, {});
    knowledge.forget(jumps);
    for (let before = -1; before !== knowledge.measure(); ) {
      before = knowledge.measure();
      const control = evaluate(statement, [head], place);
      // Blanking only a jump could leave a loop with no end.
      if (levelOf(jumps) > KNOWS.nothing) reached.set(statement, place.block);
      inScope(() => {
        if (statement.kind === "for")
          scope.set(statement.variable, { isPositive: from?.kind === "number" && from.value >= 1 });
        follow(statement.body, { block: place.block, control, jumps, row });
      });
      if (startsRows) knowledge.shift(KNOWS.own, KNOWS.earlier);
    }
    if (startsRows) knowledge.shift(KNOWS.earlier, KNOWS.any);
  }

  function assign(statement: Statement & { kind: "assign" }, place: Place): void {
    const names = assignedNames(statement.target);
    if (names.includes("log_lik") && !prove(statement, place)) isProven = false;
    const level = evaluate(statement, [statement.target, statement.value], place);
    for (const name of names) raise(lookUp(name), level);
  }

  function follow(statement: Statement, place: Place): void {
    if (statement.kind === "declare") declare(statement, place);
    else if (statement.kind === "assign") assign(statement, place);
    else if (statement.kind === "effect") evaluate(statement, [statement.call], place);
    else if (statement.kind === "jump") raise(place.jumps ?? {}, evaluate(statement, [], place));
    else if (statement.kind === "increment") raise(knowledge.target, evaluate(statement, statement.parts, place));
    else if (statement.kind === "block") inScope(() => followAll(statement.body, place));
    else if (statement.kind === "if") {
      const control = evaluate(statement, [statement.condition], place);
      for (const branch of statement.branches) inScope(() => follow(branch, { ...place, control }));
    } else if (statement.kind !== "return") loop(statement, place);
  }

  function followAll(statements: Statement[], place: Place): void {
    for (const statement of statements) follow(statement, place);
  }

  // A variable that is reached late is withheld from its declaration on, so the program is followed until none is new.
  for (let known = -1; known !== knowledge.touched.size; ) {
    known = knowledge.touched.size;
    scope.clear();
    knowledge.forgetAll();
    for (const { name: block, statements } of Object.values(blocks)) {
      const run = () => followAll(statements, { block, control: KNOWS.nothing });
      if (block === "model") inScope(run);
      else run();
    }
  }
  return {
    reached,
    variables: new Set([...scope].filter(([, variable]) => knowledge.touched.has(variable)).map(([name]) => name)),
    reachesTarget: knowledge.touched.has(knowledge.target),
    proof: isProven ? conditions : undefined,
  };
}
