// A program whose parameters have lost their constraints: see `stanli/shortcuts.ts`. Draws then need no inverse transform,
// which costs stanli more than most generated quantities do.
#pragma once
#include <numeric>

#include "shortcut.hpp"

namespace fermiac {

class Unbounded final : public Shortcut {
  /** For each coordinate of a point, its place in a draw. They differ in the order of arrays. */
  Numbers places;

 public:
  Unbounded(Engine& original, const Json& description) : Shortcut(original, description) {
    // Asking for the columns builds the generated quantities, which are all that this program has.
    inner->columns(Through::generated);
    Numbers draw(inner->dimension());
    std::iota(draw.begin(), draw.end(), 0);
    inner->unconstrain(draw, places);
  }

  size_t dimension() override { return places.size(); }
  Names columns(Through through) override { return inner->columns(through); }
  void constrain(Numbers& point, Through through, Numbers& row) override { inner->constrain(point, through, row); }
  void unconstrain(const Numbers& parameters, Numbers& point) override {
    point.resize(places.size());
    for (size_t i = 0; i < places.size(); ++i) point[i] = parameters.at(places[i]);
  }
};

}  // namespace fermiac
