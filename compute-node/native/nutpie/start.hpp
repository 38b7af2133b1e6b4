// Where a chain starts when the caller gives no values.
#pragma once
#include "find-effects.hpp"

namespace fermiac {

/**
 * Uniform within `radius` of zero, as in Stan, but spread on purpose: chains go in opposite pairs, and in each coordinate
 * every pair has a band of its own. Four independent starts would all fall on one side of a posterior with two modes
 * once in eight fits.
 */
inline Numbers spread_start(size_t dimension, double radius, unsigned seed, unsigned chain, unsigned chains) {
  const unsigned pair = (chain - 1) / 2, pairs = (chains + 1) / 2;
  Numbers point(dimension);
  for (size_t i = 0; i < dimension; ++i) {
    const unsigned shared = derive_seed(seed, i), own = derive_seed(shared, pair);
    const double size = radius * ((shared % pairs + pair) % pairs + std::ldexp(own >> 1, -31)) / pairs;
    point[i] = (own + chain) % 2 == 0 ? size : -size;
  }
  return point;
}

/** Whether the density and its gradient are finite there. */
inline bool can_start_at(Program& program, const Numbers& point) try {
  if (point.size() != program.dimension()) return false;
  Numbers values(point.size() + 1);
  values[0] = program.log_density(point.data(), &values[1], true);
  return std::all_of(values.begin(), values.end(), [](double value) { return std::isfinite(value); });
} catch (const std::domain_error&) {
  return false;
}

/** An effect is the product of two coordinates. On a log scale that can start a chain so far out that it never returns. */
inline Numbers with_small_effects(Program& program, const EffectLayout& layout, const Numbers& start) {
  Numbers nearer = start;
  for (const auto& [rows, groups] : layout.families) {
    for (const Places& group : groups) {
      for (size_t z : group) nearer[z] /= 10;
    }
  }
  return nearer != start && can_start_at(program, nearer) ? nearer : start;
}

}  // namespace fermiac
