#pragma once
#include <rapidjson/document.h>
#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include <fstream>
#include <map>
#include <sstream>

#include "program.hpp"

namespace fermiac {

using Json = rapidjson::Value;

inline rapidjson::Document parse(const std::string& text) {
  rapidjson::Document document;
  document.Parse<rapidjson::kParseFullPrecisionFlag | rapidjson::kParseNanAndInfFlag>(text.c_str());
  if (!document.IsObject()) throw std::invalid_argument("The data is not a JSON object.");
  return document;
}

inline std::string serialize(const Json& value) {
  rapidjson::StringBuffer buffer;
  rapidjson::Writer<rapidjson::StringBuffer, rapidjson::UTF8<>, rapidjson::UTF8<>, rapidjson::CrtAllocator,
                    rapidjson::kWriteNanAndInfFlag>
      writer(buffer);
  value.Accept(writer);
  return buffer.GetString();
}

inline std::string to_json(const std::string& text) {
  return serialize(Json(rapidjson::StringRef(text.data(), text.size())));
}

inline Numbers numbers(const Json& list) {
  Numbers values;
  for (const Json& item : list.GetArray()) values.push_back(item.GetDouble());
  return values;
}

inline Names strings(const Json& list) {
  Names names;
  for (const Json& item : list.GetArray()) names.emplace_back(item.GetString());
  return names;
}

inline std::string read_file(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

/** Data variables by name, each as JSON text. */
using Variables = std::map<std::string, std::string>;

inline std::string to_object(const Variables& variables) {
  std::string text = "{";
  for (const auto& [name, value] : variables) text += (text.size() > 1 ? ",\"" : "\"") + name + "\":" + value;
  return text + "}";
}

inline Variables to_variables(const Json& object) {
  Variables variables;
  for (const auto& member : object.GetObject()) variables[member.name.GetString()] = serialize(member.value);
  return variables;
}

}  // namespace fermiac
