import { parse } from "./parse.ts";
import type { Tree } from "./tree.ts";

export interface VariableInfo {
  /** "int", "real" or "complex"; a list for a tuple. */
  type: string | VariableInfo[];
  dimensions: number;
}

/** A program that stanc accepts. Variables are in the order of their declarations. */
export interface Program {
  code: string;
  tree: Tree;
  warnings: string[];
  inputs: Record<string, VariableInfo>;
  parameters: Record<string, VariableInfo>;
  transformedParameters: Record<string, VariableInfo>;
  generatedQuantities: Record<string, VariableInfo>;
  /** The library functions and distributions that it calls. */
  functions: string[];
  distributions: string[];
}

/** The program with another text. The caller answers for stanc accepting it, and for any change to its variables. */
export const withCode = (program: Omit<Program, "tree">, code: string): Program => ({
  ...program,
  code,
  tree: parse(code),
});
