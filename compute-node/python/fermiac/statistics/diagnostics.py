"""Whether a NUTS run converged and, if not, what to try."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from fermiac.statistics.agreement import separating_cell, stranded_chains
from fermiac.statistics.answers import Fields, statistic
from fermiac.statistics.convergence import FEWEST_DRAWS, estimators, is_constant, normal_scores, remembered_convergence
from fermiac.statistics.draws import ChainFiles, Draws, blocks

SAMPLER_COLUMNS = ("lp__", "accept_stat__", "stepsize__", "treedepth__", "divergent__", "energy__")
MOST_R_HAT = 1.01
LEAST_ESS_PER_CHAIN = 100
LEAST_ESS = 400
LEAST_E_BFMI = 0.3
WORST_SHOWN = 5
USUAL_DRAWS = 1000


@dataclass
class Diagnosis:
    fields: Fields
    flags: list[str]
    # Header columns, the worst first.
    worst: list[int]
    relative_ess: float = 1.0


def undiagnosed(converged: bool | None, flags: list[str], n_divergences: int | None = None) -> Diagnosis:
    numbers = {"r_hat_max": None, "n_divergences": n_divergences, "ess_bulk_min": None, "ess_tail_min": None}
    details = {"per_chain": [], "worst_parameters": [], "flags": flags}
    return Diagnosis({**numbers, "converged": converged, "sampler_diagnostics": details}, flags, [])


ONE_CHAIN = "One chain cannot show convergence. Set config.chains to 4."


def _listed(items: list[str]) -> str:
    return ", ".join(items[:3]) + (f" and {len(items) - 3} more" if len(items) > 3 else "")


def _chains(marked: NDArray[np.bool_]) -> str:
    numbers = np.flatnonzero(marked) + 1
    return f"chain{'s' if len(numbers) > 1 else ''} {', '.join(map(str, numbers))}"


class NutsRun:
    def __init__(self, files: ChainFiles, draws: Draws, parameters: list[int], max_treedepth: int) -> None:
        self._max_treedepth = max_treedepth
        self._sampler = {name: draws.take(files.variables[name])[0] for name in SAMPLER_COLUMNS}
        self._n_chains, self._n_draws = self._sampler["lp__"].shape
        self._least_ess = max(LEAST_ESS, LEAST_ESS_PER_CHAIN * self._n_chains)

        # NUTS moves all parameters at once. So a chain in which none moves is stuck, and a cell that stands still
        # while others move is constant by construction.
        cells = [*files.variables["lp__"], *parameters]
        values = draws.take(cells)
        self._stuck = is_constant(values, 2).all(axis=0)
        varying = np.flatnonzero(~is_constant(values, (1, 2)))
        self.columns = [cells[position] for position in varying]
        self._labels = [files.label(column) for column in self.columns]
        self.values = values if len(varying) == len(cells) else values[varying]

        # Rounded towards failing, so that the verdict agrees with the numbers shown.
        measured = remembered_convergence(self.values)
        self._r_hat = np.ceil(measured.r_hat * 1e4) / 1e4
        self._ess_bulk, self._ess_tail = np.floor(measured.ess_bulk), np.floor(measured.ess_tail)
        self._ess = np.minimum(self._ess_bulk, self._ess_tail)
        self._divergences = self._sampler["divergent__"].sum(axis=1)
        self._deepest = (self._sampler["treedepth__"] >= max_treedepth).sum(axis=1)
        self._e_bfmi = np.ravel(estimators.bfmi(self._sampler["energy__"]))

    def _divergence_flag(self) -> str:
        divergent = self._sampler["divergent__"] > 0
        place = ""
        named = [position for position, label in enumerate(self._labels) if label != "lp__"]
        if named:
            shifts = np.concatenate([normal_scores(b)[:, divergent].mean(axis=1) for b in blocks(self.values)])
            most = max(named, key=lambda position: abs(shifts[position]))
            # Among many cells, one always stands out by chance.
            if abs(shifts[most]) * np.sqrt(divergent.sum()) > np.sqrt(2 * np.log(len(named))) + 1:
                place = f", mostly where {self._labels[most]} is {'low' if shifts[most] < 0 else 'high'}"
        return (
            f"{int(divergent.sum())} of {divergent.size} transitions diverged{place}, so the draws may be biased. "
            "If any hierarchical effects are centred, write them in non-centred form "
            "(theta = mu + tau * z, z ~ std_normal()). If none are, tighten vague priors, above all on scales."
        )

    def _has_mixed(self) -> bool:
        return bool((self._r_hat <= MOST_R_HAT).all() and (self._ess >= self._least_ess).all())

    @cached_property
    def _stranded(self) -> NDArray[np.bool_]:
        can_tell = not self._has_mixed() and self._labels[:1] == ["lp__"]
        return stranded_chains(self.values) if can_tell else np.zeros(self._n_chains, dtype=bool)

    @cached_property
    def _modes_differ_in(self) -> str | None:
        cell = None if self._has_mixed() else separating_cell(self.values[:, ~self._stranded])
        return None if cell is None else self._labels[cell]

    def _cause_of_poor_mixing(self) -> str:
        if self._modes_differ_in:
            return (
                f"The chains disagree: they have settled in several modes, with different {self._modes_differ_in}. "
                "Running longer will not help. Add an ordering or sign constraint, or a prior that picks one mode."
            )
        if self._stranded.any():
            return (
                f"The chains disagree: {_chains(self._stranded)} stayed where the density is far lower, in a minor "
                "mode or still warming up. Give config.inits near the other chains' values, or more config.iter_warmup."
            )
        factor = max(2, np.ceil(1.5 * self._least_ess / np.nan_to_num(self._ess, nan=1).min()))
        if self._n_draws < USUAL_DRAWS:
            draws = max(USUAL_DRAWS, min(factor, 10) * self._n_draws)
            return f"The run is short. Run longer: raise config.iter_sampling to {draws:.0f}, after a full warm-up."
        if self._divergences.any():
            return "Mend the divergences first, since what causes them also slows the chains."
        remedy = "centre and scale predictors, and use non-centred hierarchical effects."
        if factor <= 10:
            return f"Run longer: multiply config.iter_sampling by {factor:.0f}. Or reparameterise: {remedy}"
        return f"Look for parameters that the data cannot tell apart, and give them tighter priors. Also {remedy}"

    def _mixing_flags(self) -> Iterator[str]:
        if high := [p for p in np.argsort(-self._r_hat) if not self._r_hat[p] <= MOST_R_HAT]:
            named = _listed([f"{self._labels[p]} ({self._r_hat[p]:.4g})" for p in high])
            yield f"R-hat is above {MOST_R_HAT} for {named}. {self._cause_of_poor_mixing()}"
        if low := [p for p in np.argsort(self._ess) if not self._ess[p] >= self._least_ess]:
            named = _listed([f"{self._labels[p]} ({self._ess[p]:.0f})" for p in low])
            cause = "" if high else f" {self._cause_of_poor_mixing()}"
            yield f"The effective sample size is under {self._least_ess} for {named}.{cause}"

    def _failures(self) -> Iterator[str]:
        if self._n_chains < 2:
            yield ONE_CHAIN
        if self._divergences.any():
            yield self._divergence_flag()
        if self._n_draws < FEWEST_DRAWS:
            yield f"{self._n_draws} draws a chain are too few to diagnose. Set config.iter_sampling to 1000."
            return
        if self._stuck.any():
            yield (
                f"No parameter ever moved in {_chains(self._stuck)}. Declare bounds that match each parameter's "
                "support, allow more config.iter_warmup, or give config.inits."
            )
        yield from self._mixing_flags()

    def _warnings(self) -> Iterator[str]:
        if self._deepest.any():
            slowest = f" {self._labels[np.argmin(self._ess)]} mixes worst." if self._labels else ""
            yield (
                f"{self._deepest.sum()} transitions hit the tree depth of {self._max_treedepth}, which costs time."
                f"{slowest} Centre and scale predictors, or set config.max_treedepth to {self._max_treedepth + 2}."
            )
        if (self._e_bfmi < LEAST_E_BFMI).any():
            yield (
                f"E-BFMI is under {LEAST_E_BFMI} in {_chains(self._e_bfmi < LEAST_E_BFMI)}, so the tails are explored "
                "poorly. Use non-centred hierarchical effects, or priors with lighter tails."
            )

    def _chain(self, chain: int) -> Fields:
        return {
            "chain": chain + 1,
            "n_divergences": int(self._divergences[chain]),
            "n_max_treedepth": int(self._deepest[chain]),
            "e_bfmi": statistic(self._e_bfmi[chain], 3),
            "step_size": statistic(self._sampler["stepsize__"][chain, -1], 3),
            "mean_accept_stat": statistic(self._sampler["accept_stat__"][chain].mean(), 3),
        }

    def _cell(self, position: int) -> Fields:
        measures = {"r_hat": self._r_hat, "ess_bulk": self._ess_bulk, "ess_tail": self._ess_tail}
        return {"name": self._labels[position], **{key: statistic(each[position], 8) for key, each in measures.items()}}

    def outcome(self) -> str:
        """The main thing that is wrong, in the words of `attempts`."""
        if self._modes_differ_in:
            return "several_modes"
        if self._stuck.any() or self._stranded.any():
            return "stuck"
        if self._divergences.any():
            return "diverged"
        return "converged" if self._has_mixed() else "too_short"

    def mixing(self) -> Fields:
        ess = float(np.nan_to_num(self._ess).min(initial=self._n_chains * self._n_draws))
        return {
            "has_mixed": self._has_mixed(),
            "ess": ess,
            "least_ess": self._least_ess,
            "stranded": np.flatnonzero(self._stranded).tolist(),
            "divergent_share": float(self._sampler["divergent__"].mean()),
        }

    def diagnose(self) -> Diagnosis:
        failures = list(self._failures())
        flags = [*failures, *self._warnings()]
        badness = np.maximum((self._r_hat - 1) / (MOST_R_HAT - 1), self._least_ess / self._ess)
        worst = np.argsort(-np.nan_to_num(badness, nan=np.inf), kind="stable")[:WORST_SHOWN].tolist()
        r_hat, bulk, tail = (each if worst else [np.nan] for each in (self._r_hat, self._ess_bulk, self._ess_tail))
        fields: Fields = {
            "r_hat_max": statistic(np.max(r_hat), 8),
            "n_divergences": int(self._divergences.sum()),
            "ess_bulk_min": statistic(np.min(bulk), 8),
            "ess_tail_min": statistic(np.min(tail), 8),
            "converged": not failures,
            "sampler_diagnostics": {
                "per_chain": [self._chain(chain) for chain in range(self._n_chains)],
                "worst_parameters": [self._cell(position) for position in worst],
                "flags": flags,
            },
        }
        relative_ess = np.nan_to_num(np.mean(bulk) / (self._n_chains * self._n_draws), nan=1.0)
        return Diagnosis(fields, flags, [self.columns[position] for position in worst], float(relative_ess))
