// Follows the labels through a program: into values, sizes, branches, loops and the state of the random generator.
import type { BlockName, Expression, Statement, Tree, Variable } from "../syntax/tree.ts";
import { UnanalysableError } from "../syntax/unanalysable.ts";
import { assignedIn, callsAny } from "../syntax/walk.ts";
import { createKnowledge, type Holder, KNOWS, type LabelVariable, type Level, variableOf } from "./knowledge.ts";
import { type Conditions, isAtRow, isProperDensity, type Site } from "./proof.ts";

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
  /** The innermost loop, which stands for its `break` and `continue` statements. */
  jumps?: Holder;
  row?: string;
}

export function traceLabels({ blocks }: Tree, labels: Map<string, LabelVariable>): Trace {
  const knowledge = createKnowledge(labels);
  const { raise, levelOf, touched } = knowledge;
  const reached = new Map<Statement, BlockName>();
  const globals = new Set<Variable>();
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
    const { variables } = statement;
    for (const variable of variables) {
      const { name, value } = variable;
      // It would make `jacobian +=` an assignment.
      if (name === "jacobian") throw new UnanalysableError();
      if (variable.role === "global") globals.add(variable);
      const level = evaluate(statement, value ? [...statement.parts, value] : statement.parts, place);
      // Other data is what it is, whatever its bounds say.
      raise(variable, place.block !== "data" ? level : labels.has(name) ? KNOWS.any : KNOWS.nothing);
      if (place.block === "parameters") raise(knowledge.target, level);
      if (name === "log_lik" && (value || place.block !== "generated quantities")) isProven = false;
    }
    if (place.block === "data" || !variables.some((variable) => levelOf(variable) > KNOWS.nothing)) return;
    reached.set(statement, place.block);
    // Outputs can be cut from a declaration one by one. Locals go together.
    if (variables[0]?.role !== "global") for (const variable of variables) raise(variable, KNOWS.nothingYet);
  }

  function loop(statement: Statement & { kind: "for" | "while" }, place: Place): void {
    const head = statement.kind === "for" ? statement.over : statement.condition;
    const from = head.kind === "range" ? head.from : undefined;
    const startsRows = statement.kind === "for" && from !== undefined && place.row === undefined;
    const row = startsRows ? statement.counter.name : place.row;
    if (statement.kind === "for" && from?.kind === "number" && from.value >= 1)
      knowledge.positive.add(statement.counter);
    knowledge.forget(statement);
    for (let before = -1; before !== knowledge.measure(); ) {
      before = knowledge.measure();
      const control = evaluate(statement, [head], place);
      // Blanking only a jump could leave a loop with no end.
      if (levelOf(statement) > KNOWS.nothing) reached.set(statement, place.block);
      followScope([statement.body], { block: place.block, control, jumps: statement, row });
      if (startsRows) knowledge.shift(KNOWS.own, KNOWS.earlier);
    }
    if (startsRows) knowledge.shift(KNOWS.earlier, KNOWS.any);
  }

  function assign(statement: Statement & { kind: "assign" }, place: Place): void {
    const names = assignedIn(statement.target);
    if (names.some(({ name }) => name === "log_lik") && !prove(statement, place)) isProven = false;
    const level = evaluate(statement, [statement.target, statement.value], place);
    for (const name of names) raise(variableOf(name), level);
  }

  function follow(statement: Statement, place: Place): void {
    if (statement.kind === "declare") declare(statement, place);
    else if (statement.kind === "assign") assign(statement, place);
    else if (statement.kind === "effect") evaluate(statement, [statement.call], place);
    else if (statement.kind === "jump") raise(place.jumps ?? {}, evaluate(statement, [], place));
    else if (statement.kind === "increment") raise(knowledge.target, evaluate(statement, statement.parts, place));
    else if (statement.kind === "block") followScope(statement.body, place);
    else if (statement.kind === "if") {
      const control = evaluate(statement, [statement.condition], place);
      for (const branch of statement.branches) followScope([branch], { ...place, control });
    } else if (statement.kind !== "return") loop(statement, place);
  }

  function followScope(statements: Statement[], place: Place): void {
    for (const statement of statements) follow(statement, place);
    const declared = statements.flatMap((each) => (each.kind === "declare" ? each.variables : []));
    for (const variable of declared) if (variable.role !== "global") knowledge.forget(variable);
  }

  // A variable that is reached late is withheld from its declaration on, so the program is followed until none is new.
  for (let known = -1; known !== touched.size; ) {
    known = touched.size;
    knowledge.forgetAll();
    for (const { name: block, statements } of Object.values(blocks))
      followScope(statements, { block, control: KNOWS.nothing });
  }
  return {
    reached,
    variables: new Set([...globals.intersection(touched)].map(({ name }) => name)),
    reachesTarget: touched.has(knowledge.target),
    proof: isProven ? conditions : undefined,
  };
}
