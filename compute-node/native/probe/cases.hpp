#pragma once
#include <functional>

#include "../json.hpp"

namespace fermiac {

/** The number at `index` of a nested list, counting in the order of the text. */
inline Json& cell(Json& value, size_t index) {
  size_t count = 1;
  for (const Json* inner = &value; count > 0 && inner->IsArray(); inner = inner->Begin()) count *= inner->Size();
  if (index >= count) throw std::invalid_argument("A cell lies outside its variable.");
  if (!value.IsArray()) return value;
  const size_t stride = count / value.Size();
  return cell(value[index / stride], index % stride);
}

/** The variables that a case changes, each whole. */
inline Variables replacements(const Json& change, const std::function<const Json&()>& base) {
  rapidjson::Document edited(rapidjson::kObjectType);
  auto& memory = edited.GetAllocator();
  if (change.HasMember("data")) edited.CopyFrom(change["data"], memory);
  if (!change.HasMember("cells")) return to_variables(edited);
  for (const Json& edit : change["cells"].GetArray()) {
    const Json& name = edit[0];
    if (!edited.HasMember(name)) {
      if (!base().HasMember(name)) throw std::invalid_argument("A cell names no variable of the data.");
      edited.AddMember(Json(name, memory), Json(base()[name], memory), memory);
    }
    cell(edited[name], edit[1].GetUint()).CopyFrom(edit[2], memory);
  }
  return to_variables(edited);
}

}  // namespace fermiac
