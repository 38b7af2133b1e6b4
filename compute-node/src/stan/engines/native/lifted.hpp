// A program in which some data variables have become its last parameters: see `stanli-source.ts`. New values for them then
// need no new model, which stanli takes microseconds for each row to build.
#pragma once
#include "engine.hpp"

namespace fermiac {

class Lifted final : public Program {
  struct Variable {
    size_t start, size;
  };

  rapidjson::Document source;
  const std::unique_ptr<Engine> engine;
  const std::unique_ptr<Program> inner;
  Names all_columns, parameter_columns;
  std::map<std::string, Variable> variables;
  Numbers base, values, extended;

  static double number(const Json& value) { return value.IsString() ? std::stod(value.GetString()) : value.GetDouble(); }

  Numbers& extend(const Numbers& head) {
    extended = head;
    extended.insert(extended.end(), values.begin(), values.end());
    return extended;
  }

 public:
  bool trusted = false;

  Lifted(Engine& original, const Json& description, const Json& data)
      : source(parse(serialize(description))),
        engine(original.variant(source)),
        inner(engine->construct({})),
        all_columns(inner->columns(Through::generated)),
        parameter_columns(inner->columns(Through::parameters)) {
    for (const Json& name : source["variables"].GetArray()) {
      const Json& value = data[name];
      const size_t start = base.size();
      if (!value.IsArray()) base.push_back(number(value));
      for (unsigned i = 0; value.IsArray() && i < value.Size(); ++i) base.push_back(number(value[i]));
      variables[name.GetString()] = {start, base.size() - start};
    }
    if (base.size() > parameter_columns.size()) throw std::invalid_argument("The data has the wrong size.");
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

  size_t dimension() override { return inner->dimension() - base.size(); }
  Names columns(Through through) override { return through == Through::parameters ? parameter_columns : all_columns; }
  void seed(unsigned seed) override { inner->seed(seed); }
  void constrain(Numbers& point, Through through, Numbers& row) override {
    inner->constrain(extend(point), through, row);
  }
  void unconstrain(const Numbers& parameters, Numbers& point) override {
    inner->unconstrain(extend(parameters), point);
    point.resize(dimension());
  }

  // It serves only generated quantities.
  void parameter_shapes(Names&, Shapes&) override { throw std::logic_error("Not lifted."); }
  double log_density(const double*, double*, bool) override { throw std::logic_error("Not lifted."); }
  void unconstrain(const stan::io::var_context&, Numbers&) override { throw std::logic_error("Not lifted."); }
};

}  // namespace fermiac
