// The coordinates in which nutpie moves. They are the model's own, until its non-centred effects are standardised.
#pragma once
#include "effects.hpp"

namespace fermiac {

class Coordinates {
  /** Each of these adds a column to a matrix that is applied at every step. */
  static constexpr size_t most_followed = 40;

  Program& program;
  const EffectLayout layout;
  std::vector<std::unique_ptr<Effects>> families;

 public:
  Coordinates(Program& program, EffectLayout layout) : program(program), layout(std::move(layout)) {}

  /** Sets of effects with scales of their own, such as those of two crossed factors. */
  size_t family_count() const { return layout.families.size(); }

  /** Makes the approximation that `effects.hpp` needs, at a point in the model's coordinates. */
  void standardise_at(const Numbers& centre) {
    const Expansion expansion(program, centre, layout.others.size() > most_followed ? Places{} : layout.others);
    families.clear();
    for (const auto& [rows, groups] : layout.families) families.push_back(make_effects(rows, groups, expansion));
  }

  /** Converts `point` in place, and returns the log of the Jacobian. */
  double to_model(Numbers& point) {
    double log_jacobian = 0;
    for (const auto& family : families) log_jacobian += family->to_model(point);
    return log_jacobian;
  }

  Numbers from_model(Numbers point) {
    for (const auto& family : families) family->from_model(point);
    return point;
  }

  /** Turns the model's gradient at the last `to_model` into the sampler's, with the Jacobian's part. */
  void pull_back(double* gradient) {
    for (const auto& family : families) family->pull_back(gradient);
  }
};

}  // namespace fermiac
