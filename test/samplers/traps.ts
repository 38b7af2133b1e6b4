// Posteriors that a sampler can get wrong while its chains look healthy, each with the true moments of one cell.

export const FUNNEL = {
  name: "centred funnel",
  code: "parameters { real v; vector[5] x; } model { v ~ normal(0, 3); x ~ normal(0, exp(v / 2)); }",
  data: {},
  cell: "v",
  mean: 0,
  sd: 3,
};

export const TWO_MODES = {
  name: "two modes",
  code: `parameters { real x; }
model { target += log_mix(0.5, normal_lpdf(x | -6, 0.6), normal_lpdf(x | 6, 0.6)); }`,
  data: {},
  cell: "x",
  mean: 0,
  sd: Math.hypot(6, 0.6),
};

const UNEQUAL_MODES = {
  name: "unequal modes",
  code: `parameters { real x; real other; }
model { other ~ std_normal(); target += log_mix(0.3, normal_lpdf(x | -4, 0.5), normal_lpdf(x | 6, 0.5)); }`,
  data: {},
  cell: "x",
  mean: 3,
  sd: Math.sqrt(21.25),
};

/** Its labels can be swapped. Opposite starts do not always fall into opposite modes. */
export const UNORDERED_MIXTURE = {
  name: "unordered mixture",
  code: `data { vector[30] y; } parameters { vector[2] mu; real<lower=0> sigma; }
model { mu ~ normal(0, 10); sigma ~ exponential(1);
  for (n in 1:30) target += log_mix(0.5, normal_lpdf(y[n] | mu[1], sigma), normal_lpdf(y[n] | mu[2], sigma)); }`,
  data: { y: Array.from({ length: 30 }, (_, at) => (at % 2 === 0 ? -3 : 3) + Math.sin(at)) },
  cell: "mu[1]",
  mean: 0,
  sd: 3,
};

export const TRAPS = [FUNNEL, TWO_MODES, UNEQUAL_MODES, UNORDERED_MIXTURE];

/** Rubin's (1981) eight schools, in the centred form. */
export const CENTRED_SCHOOLS = {
  code: `data { vector[8] y; vector[8] se; } parameters { real mu; real<lower=0> tau; vector[8] theta; }
model { mu ~ normal(0, 5); tau ~ cauchy(0, 5); theta ~ normal(mu, tau); y ~ normal(theta, se); }`,
  data: { y: [28, 8, -3, 7, -1, 1, 18, 12], se: [15, 10, 16, 11, 9, 11, 10, 18] },
};
