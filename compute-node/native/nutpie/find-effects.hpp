// Finds a program's non-centred effects from its gradient alone, so the way in which they are written does not matter.
// Where all effects z are zero, the likelihood does not depend on their scales and correlations, and those change
// the gradient of z in exactly known ways.
#pragma once
#include <map>
#include <numeric>

#include "../engine.hpp"

namespace fermiac {

/** Positions in a point on the sampler's scale. */
using Places = std::vector<size_t>;

/** One row of `diag(tau) * L`, by which a group's z become its effects. */
struct Row {
  /** Their sum is the log of tau. */
  Places scales;
  /** The inverse tanh of its partial correlation with each earlier row. */
  Places correlations;

  bool operator<(const Row& other) const {
    return std::tie(scales, correlations) < std::tie(other.scales, other.correlations);
  }
};

/** Groups with more correlated effects than this are left as they are. */
constexpr size_t most_correlated = 4;

struct EffectLayout {
  /** For each set of rows, the groups that share it, as the place of each row's z. */
  std::map<std::vector<Row>, std::vector<Places>> families;
  /** The places that are no z, scale or correlation. */
  Places others;
};

/** NaN after any exception: the sampler itself might never have come here. */
inline Numbers gradient_at(Program& program, const Numbers& point) try {
  Numbers gradient(point.size());
  program.log_density(point.data(), gradient.data(), true);
  return gradient;
} catch (const std::exception&) {
  return Numbers(point.size(), NAN);
}

class EffectFinder {
  /** Each coordinate in turn is moved by this. It halves a scale, and its tanh is -0.6 and its sech 0.8. */
  static constexpr double step = -M_LN2, tanh_of_step = -0.6, sech_of_step = 0.8;

  Program& program;
  const Numbers base, before = gradient_at(program, base);
  std::vector<Row> rows = std::vector<Row>(base.size());
  /** For each z, those of the earlier rows of its group. */
  std::vector<Places> partners = std::vector<Places>(base.size());
  /** The first is true of scales and correlations. */
  std::vector<bool> shapes_others = std::vector<bool>(base.size()), is_partner = shapes_others;

  static bool is_same(double a, double b) { return std::fabs(a - b) < 1e-7 * std::fabs(a); }

  Places multiplied_by(double factor, const Numbers& after) const {
    Places found;
    for (size_t i = 0; i < base.size(); ++i) {
      if (is_same(factor * before[i], after[i])) found.push_back(i);
    }
    return found;
  }

  /** Confirms that z has a standard normal prior, and that half the scale with twice the z gives the same likelihood. */
  void try_as_scale(size_t place, Numbers halved, const Numbers& after) {
    const Places effects = multiplied_by(0.5, after);
    if (effects.empty()) return;
    Numbers whole = base;
    for (size_t z : effects) whole[z] = 0.25, halved[z] = 0.5;
    const Numbers at_whole = gradient_at(program, whole), at_half = gradient_at(program, halved);
    for (size_t z : effects) {
      if (!is_same(at_whole[z] + whole[z], 2 * (at_half[z] + halved[z]))) continue;
      rows[z].scales.push_back(place);
      shapes_others[place] = true;
    }
  }

  /** A correlation moves part of each z's gradient to a partner, and both come in the order of their groups. */
  void try_as_correlation(size_t place, const Numbers& after) {
    size_t partner = 0;
    for (size_t z : multiplied_by(sech_of_step, after)) {
      while (partner < base.size() && !is_same(tanh_of_step * before[z], after[partner] - before[partner])) ++partner;
      if (partner == base.size()) return;
      rows[z].correlations.push_back(place);
      partners[z].push_back(partner);
      shapes_others[place] = is_partner[partner++] = true;
    }
  }

 public:
  EffectFinder(Program& program, const Numbers& base, const Places& candidates) : program(program), base(base) {
    for (size_t place : candidates) {
      Numbers moved = base;
      moved[place] += step;
      const Numbers after = gradient_at(program, moved);
      try_as_scale(place, moved, after);
      try_as_correlation(place, after);
    }
  }

  /** Counts and binary data often give a z no gradient at the origin, so this looks again with other coordinates moved. */
  EffectFinder look_again() const {
    Numbers moved = base;
    Places candidates;
    for (size_t i = 0; i < base.size(); ++i) {
      if (shapes_others[i]) candidates.push_back(i);
      else if (rows[i].scales.empty() && before[i] != 0) moved[i] = 0.1 * std::cos(i);
    }
    return {program, moved, candidates};
  }

  /** No place is in two groups, or both a z and a scale or correlation, so the change of variables can be undone. */
  EffectLayout layout() const {
    EffectLayout found;
    std::vector<bool> is_taken = shapes_others;
    for (size_t last = 0; last < base.size(); ++last) {
      if (is_partner[last] || rows[last].scales.empty()) continue;
      Places group = partners[last];
      group.push_back(last);
      std::vector<Row> shape;
      for (size_t z : group) {
        if (!is_taken[z] && rows[z].correlations.size() == shape.size()) shape.push_back(rows[z]);
        is_taken[z] = true;
      }
      if (shape.size() == group.size() && group.size() <= most_correlated) found.families[shape].push_back(group);
    }
    for (size_t i = 0; i < base.size(); ++i) {
      if (!is_taken[i]) found.others.push_back(i);
    }
    return found;
  }
};

/** This and each approximation cost a gradient for every dimension, which in a very large model is too much. */
inline EffectLayout find_effects(Program& program) {
  constexpr size_t most_dimensions = 1500;
  if (program.dimension() > most_dimensions) return {};
  Places all(program.dimension());
  std::iota(all.begin(), all.end(), 0);
  return EffectFinder(program, Numbers(all.size()), all).look_again().layout();
}

}  // namespace fermiac
