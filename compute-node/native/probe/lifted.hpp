// A program in which some data variables have become its last parameters: see `stanli/shortcuts.ts`. New values for them then
// need no new model, which stanli takes microseconds for each row to build.
#pragma once
#include "shortcut.hpp"

namespace fermiac {

class Lifted final : public Shortcut {
  struct Variable {
    size_t start, size;
  };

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
  Lifted(Engine& original, const Json& description, const Json& data)
      : Shortcut(original, description),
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
  void constrain(Numbers& point, Through through, Numbers& row) override {
    inner->constrain(extend(point), through, row);
  }
  void unconstrain(const Numbers& parameters, Numbers& point) override {
    inner->unconstrain(extend(parameters), point);
    point.resize(dimension());
  }
};

}  // namespace fermiac
