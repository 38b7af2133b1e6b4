// Finds the lines of dataset.md that have the form of a setting, whatever their spelling or Markdown formatting.
import { nearName } from "../../../src/protocol/suggest.ts";
import { tidy } from "./reader/cells.ts";

export type Setting = "response_cols" | "sealed_cols" | "feature_cols" | "max_evaluations" | "read";

export interface Line {
  /** From 1. */
  number: number;
  /** More than 1 when the value is a list on the lines below. */
  height: number;
  text: string;
  key: string;
  values: string[];
  setting?: Setting;
  /** `exact` is as documented. A `loose` key plainly means the setting, and a `near` one only may. */
  spelling?: "exact" | "loose" | "near";
}

const EXACT = /^(response_col|sealed_col|feature_col|max_evaluation)(?:umn)?s?$/i;
const NAMES: Setting[] = ["response_cols", "sealed_cols", "feature_cols", "max_evaluations"];
/** Matched against a key's letters alone. Nothing loose may unseal a column, so feature_cols is not among them. */
const LOOSE: [Setting, RegExp][] = [
  ["response_cols", /^(response|outcome|target|label|dependent)s?(col|column|var|variable)?s?$/],
  ["sealed_cols", /^seal(ed)?(col|column|var|variable)?s?$/],
  ["max_evaluations", /^max(imum)?eval(uation)?s?$/],
  ["read", /^read(options?)?$/],
];

const KEY_AND_VALUE =
  /^(?:[\s>*+`"#|-]|\d+[.)]\s)*([\p{L}][\p{L}\p{N}_ ()-]{0,40}?)[*`"]*[ \t]*[:：=|]\**(.*?)\|?\s*$/u;
const BULLET = /^[ \t]*[-*][ \t](.*)/;
const NAME_IN_PROSE = /\b(?:response_col|sealed_col|feature_col|max_evaluation)s?\b/i;

export const bare = (text: string): string => tidy(text.replace(/^[\s`*"']+/, "")).replace(/(?<![`*"'])[`*"']+$/, "");

function settingOf(key: string, value: string): Pick<Line, "setting" | "spelling"> {
  const exact = EXACT.exec(key)?.[1];
  if (exact) return { setting: `${exact.toLowerCase()}s` as Setting, spelling: "exact" };
  const letters = key.toLowerCase().replace(/[^a-z]/g, "");
  const loose = LOOSE.find(([, pattern]) => pattern.test(letters))?.[0];
  if (loose === "read") return value.includes("{") ? { setting: loose, spelling: "loose" } : {};
  if (loose) return { setting: loose, spelling: "loose" };
  const isCap = /eval/.test(letters) && /^\d+$/.test(bare(value));
  const near = isCap ? "max_evaluations" : (nearName(key, NAMES, 3) as Setting | undefined);
  return near && !(near === "feature_cols" && key.includes(" ")) ? { setting: near, spelling: "near" } : {};
}

export function linesOf(notes: string): Line[] {
  const texts = notes.split("\n").map((text) => text.trimEnd());
  return texts.flatMap((text, at): Line[] => {
    const [, key = "", value = ""] = KEY_AND_VALUE.exec(text) ?? [];
    const place = { number: at + 1, text: text.trim(), key };
    const found = key ? settingOf(key, value) : {};
    const inProse = found.setting ? undefined : NAME_IN_PROSE.exec(text)?.[0];
    if (inProse) return [{ ...place, height: 1, values: [text], ...settingOf(inProse, ""), spelling: "near" }];
    if (!key) return [];
    const bullets: string[] = [];
    for (let below = at + 1; found.setting && bare(value) === "" && BULLET.test(texts[below] ?? ""); below++)
      bullets.push(BULLET.exec(texts[below] ?? "")?.[1] ?? "");
    return [{ ...place, ...found, height: 1 + bullets.length, values: bullets.length > 0 ? bullets : [value] }];
  });
}
