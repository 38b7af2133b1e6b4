// The names under which served functions are listed.
import type { FunctionTool } from "../../protocol/objects.ts";

/** Clients take only these characters in a tool's name, and 64 of them. */
const asToolName = (text: string): string => text.replace(/[^A-Za-z0-9_-]/g, "_").slice(-64);

function repeated(names: string[]): Set<string> {
  const seen = new Set<string>();
  return new Set(names.filter((name) => seen.has(name) || !seen.add(name)));
}

/**
 * A tool has its function's name, with its library in front when several libraries are served, and its whole module
 * path when that is still not enough. Where the function's own name is unambiguous it stays callable as `shortName`,
 * so that serving one more library breaks no caller.
 */
export function nameTools<Offer extends { tool: FunctionTool }>(
  offers: Offer[],
  builtInNames: ReadonlySet<string>,
): (Offer & { name: string; shortName?: string })[] {
  const areSeveral = new Set(offers.flatMap(({ tool }) => tool.library ?? [])).size > 1;
  const usual = ({ library, name }: FunctionTool) => asToolName(areSeveral && library ? `${library}_${name}` : name);
  const clashing = repeated([...builtInNames, ...offers.map(({ tool }) => usual(tool))]);
  const taken = new Set(builtInNames);
  const named = offers.map((offer) => {
    const { tool } = offer;
    const wanted = clashing.has(usual(tool))
      ? asToolName(tool.function.replace(/[^.]*$/, "") + tool.name)
      : usual(tool);
    let name = wanted;
    for (let count = 2; taken.has(name); count++) name = asToolName(`${wanted}_${count}`);
    taken.add(name);
    return { ...offer, name };
  });
  const ambiguous = repeated(offers.map(({ tool }) => asToolName(tool.name)));
  return named.map((offer) => {
    const own = asToolName(offer.tool.name);
    return ambiguous.has(own) || taken.has(own) ? offer : { ...offer, shortName: own };
  });
}
