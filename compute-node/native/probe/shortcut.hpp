// A rewritten program that gives the same generated quantities sooner, and serves nothing else. Its parameters have no
// constraints, so a draw needs no inverse transform, which costs an interpreter more than most generated quantities do.
// Some data variables may be its last parameters, so that new values for them need no new model.
#pragma once
#include <functional>
#include <numeric>

#include "../engine.hpp"

namespace fermiac {

class Shortcut final : public Program {
  struct Variable {
    size_t start, size;
  };

  rapidjson::Document source;
  const std::unique_ptr<Engine> engine;
  const std::unique_ptr<Program> inner;
  Names all_columns, parameter_columns;
  std::map<std::string, Variable> variables;
  /** The values of `variables`: in the base data, and in the current case. */
  Numbers base, values;
  /** For each coordinate of a point, its place in a draw followed by `values`. They differ in the order of arrays. */
  Numbers places;

  static double number(const Json& value) { return value.IsString() ? std::stod(value.GetString()) : value.GetDouble(); }

 public:
  /** Set once it has matched the real program. */
  bool trusted = false;

  Shortcut(Engine& original, const Json& description, const std::function<const Json&()>& data)
      : source(parse(serialize(description))),
        engine(original.variant(source)),
        inner(engine->construct({})),
        all_columns(inner->columns(Through::generated)),
        parameter_columns(inner->columns(Through::parameters)) {
    for (const Json& name : source["variables"].GetArray()) {
      const Json& value = data()[name];
      const size_t start = base.size();
      if (!value.IsArray()) base.push_back(number(value));
      for (unsigned i = 0; value.IsArray() && i < value.Size(); ++i) base.push_back(number(value[i]));
      variables[name.GetString()] = {start, base.size() - start};
    }
    if (base.size() > parameter_columns.size()) throw std::invalid_argument("The data has the wrong size.");
    Numbers draw(parameter_columns.size());
    std::iota(draw.begin(), draw.end(), 0);
    inner->unconstrain(draw, places);
    parameter_columns.resize(parameter_columns.size() - base.size());
  }

  /** False if a cell lies outside its variable. */
  bool assign(const Json& cells) {
    values = base;
    for (const Json& cell : cells.GetArray()) {
      const Variable& variable = variables.at(cell[0].GetString());
      if (cell[1].GetUint() >= variable.size) return false;
      values[variable.start + cell[1].GetUint()] = number(cell[2]);
    }
    return true;
  }

  size_t dimension() override { return places.size(); }
  Names columns(Through through) override { return through == Through::parameters ? parameter_columns : all_columns; }
  void seed(unsigned seed) override { inner->seed(seed); }
  void constrain(Numbers& point, Through through, Numbers& row) override { inner->constrain(point, through, row); }
  void unconstrain(const Numbers& draw, Numbers& point) override {
    point.clear();
    for (const size_t place : places) point.push_back(place < draw.size() ? draw[place] : values.at(place - draw.size()));
  }

  void parameter_shapes(Names&, Shapes&) override { throw std::logic_error("Not in a shortcut."); }
  double log_density(const double*, double*, bool) override { throw std::logic_error("Not in a shortcut."); }
  void unconstrain(const stan::io::var_context&, Numbers&) override { throw std::logic_error("Not in a shortcut."); }
};

}  // namespace fermiac
