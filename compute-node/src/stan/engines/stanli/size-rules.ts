// The sizes that CmdStan requires of a call's arguments, where stanli would repeat a value or read past an end.

export interface Rule {
  /** The places, from the end if negative, of arguments that are scalars or have one length. */
  sized: number[];
  /** That length, as a Stan expression in which `$` is the argument at `at`. Without it, they set it themselves. */
  length?: { at: number; formula: string };
}

const by =
  (formula: string) =>
  (at: number, ...sized: number[]): Rule => ({ sized, length: { at, formula } });
const [byRows, byColumns] = [by("rows($)"), by("cols($)")];

/** The first entry whose pattern matches a function's name applies. */
const RULES: [names: RegExp, rules: Rule[]][] = [
  [/^binomial_logit_glm_/, [byRows(2, 0, 1, 3), byColumns(2, 4)]],
  [/^(bernoulli|poisson|neg_binomial|normal)\w+_glm_/, [byRows(1, 0, 2, 4)]],
  [/^ordered_(logistic|probit)_lu?p/, [{ sized: [0, 1] }]],
  [/^multi_normal\w*_rng$/, [byRows(1, 0)]],
  [/^((inv_)?wishart|lkj_corr)\w*_lu?pdf$/, [byColumns(0, 0)]],
  [/^(multi|categorical|dirichlet|gaussian_dlm|matrix_normal|lkj_|ordered_)/, []],
  [/_(lu?p[dm]f|lc?cdf|cdf)$|^fma$/, [{ sized: [0, 1, 2, 3, 4] }]],
  [/^diag_pre_multiply$/, [byRows(1, 0)]],
  [/^diag_post_multiply$/, [byColumns(0, 1)]],
  [/^quad_form_diag$/, [byRows(0, 1), byColumns(0, 1)]],
  [/^gp_\w+_cov$/, [by("size($[1])")(0, -1)]],
];

export const sizeRulesOf = (libraryFunction: string): Rule[] =>
  RULES.find(([names]) => names.test(libraryFunction))?.[1] ?? [];
