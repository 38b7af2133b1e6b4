// What any sampler needs to fit a Program and write Stan CSV. It includes none of Stan Math, so it compiles quickly.
#pragma once
#include <set>

#include "../engine.hpp"

namespace fermiac {

/** The columns of a fit's file: the program's own, less the variables that are left out. */
class Outputs {
  Program& program;
  std::ostream* const prints;
  /** For each kept column, its place in the program's own row. */
  std::vector<size_t> places;
  /** How many columns are kept through each block. */
  size_t counts[3] = {};
  mutable Numbers whole;
  mutable bool has_failed = false;

  /** The last block that has a kept column. */
  Through through(bool transformed, bool generated) const {
    if (generated && counts[2] > counts[1]) return Through::generated;
    return (transformed || generated) && counts[1] > counts[0] ? Through::transformed : Through::parameters;
  }

 public:
  Names names;

  Outputs(Program& program, const Json& request, std::ostream* prints) : program(program), prints(prints) {
    const Names omit = strings(request["omit"]);
    const std::set<std::string> omitted(omit.begin(), omit.end());
    const size_t parameters = program.columns(Through::parameters).size();
    const size_t transformed = program.columns(Through::transformed).size();
    size_t place = 0;
    for (const std::string& column : program.columns(static_cast<Through>(request["through"].GetInt()))) {
      if (place < parameters || !omitted.count(variable_of(column))) {
        names.push_back(column);
        places.push_back(place);
        counts[0] += place < parameters, counts[1] += place < transformed, counts[2] += 1;
      }
      ++place;
    }
    if (names.size() > request["mostColumns"].GetDouble()) fail("too_wide", std::to_string(names.size()));
  }

  size_t width(bool transformed, bool generated) const { return counts[static_cast<int>(through(transformed, generated))]; }

  /** An exception in generated quantities leaves NaN in their columns. */
  void compute(Numbers& point, bool transformed, bool generated, Numbers& row) const {
    const Through last = through(transformed, generated);
    try {
      program.constrain(point, last, whole);
    } catch (const std::exception& error) {
      if (last != Through::generated) throw;
      if (prints) *prints << "In generated quantities: " << error.what() << std::endl;
      if (prints && !has_failed) report({{"generatingError", to_json(error.what())}});
      has_failed = true;
      program.constrain(point, Through::transformed, whole);
    }
    row.resize(width(transformed, generated));
    for (size_t i = 0; i < row.size(); ++i) row[i] = places[i] < whole.size() ? whole[places[i]] : NAN;
  }
};

/** Runs one of Stan's own algorithms, as `request` says, into `out/draws.csv`. It returns only if that succeeds. */
void run_stan(Program& program, const Outputs& outputs, const Json& request, std::ostream& log);

/** A point to start from, found as Stan finds one from `inits`. It returns only if there is one. */
Numbers find_start(Program& program, const Outputs& outputs, const Json& request, std::ostream& log);

}  // namespace fermiac
