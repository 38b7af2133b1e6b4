// Links each name in a tree to the variable or the functions that it means.
import { densityName, type Node, type Tree, type Variable } from "./tree.ts";
import { walk } from "./walk.ts";

export function resolveNames(tree: Tree): void {
  const overloads = Map.groupBy(tree.functions, ({ name }) => densityName(name));
  // Stan has no shadowing, so a name means its latest declaration, if that is still in scope.
  const latest = new Map<string, { variable: Variable; scopeEnd: number }>();
  const declare = (variables: Iterable<Variable>, scopeEnd: number) => {
    for (const variable of variables) latest.set(variable.name, { variable, scopeEnd });
  };
  function lookUp(name: string, at: number): Variable | undefined {
    const found = latest.get(name);
    return found && at < found.scopeEnd ? found.variable : undefined;
  }

  function resolve(node: Node, holder: Node | undefined): void {
    if (node.kind === "function") declare(node.parameters.values(), node.end);
    else if (node.kind === "for") declare([node.counter], node.end);
    else if (node.kind === "call") node.definitions = overloads.get(densityName(node.name));
    else if (node.kind === "name") {
      node.variable = lookUp(node.name, node.start);
      if (!node.variable) node.definitions = overloads.get(densityName(node.name));
    } else if (node.kind === "declare") {
      const isGlobal = !holder && node.variables[0]?.block !== "model";
      if (isGlobal) for (const variable of node.variables) variable.role = "global";
      declare(node.variables, isGlobal ? Infinity : (holder?.end ?? tree.blocks.model?.end ?? 0));
    }
  }
  for (const { node, parent } of walk(tree)) resolve(node, parent?.node);
}
