// A program that was compiled to a shared library: see `prelude.hpp`.
#pragma once
#include <stan/io/chained_var_context.hpp>

#include "engine.hpp"

namespace fermiac {

/** Leaves the check of sizes to the JSON reader, which alone knows that `[]` fits every empty shape. */
struct Overlay final : stan::io::chained_var_context {
  const stan::json::json_data &top, &base;
  Overlay(const stan::json::json_data& top, const stan::json::json_data& base)
      : chained_var_context(top, base), top(top), base(base) {}

  void validate_dims(const std::string& stage, const std::string& name, const std::string& type,
                     const std::vector<size_t>& declared) const override {
    (top.contains_r(name) ? top : base).validate_dims(stage, name, type, declared);
  }
};

class CompiledEngine final : public Engine {
  const Construct construct_model;
  std::vector<const char*> locations;
  const stan::json::json_data data;
  const unsigned seed;
  std::ostream* const prints;

 public:
  CompiledEngine(const Json& source, const std::string& data, unsigned seed, std::ostream* prints)
      : construct_model(reinterpret_cast<Construct>(dlsym(open_library("in/model.so"), "fermiac_construct"))),
        data(read_context(data)),
        seed(seed),
        prints(prints) {
    for (const Json& location : source["locations"].GetArray()) locations.push_back(location.GetString());
  }

  std::unique_ptr<Program> construct(const Variables& replaced) override {
    const auto changes = read_context(to_object(replaced));
    Overlay context(changes, data);
    return std::unique_ptr<Program>(construct_model(context, seed, prints, locations.data()));
  }
};

}  // namespace fermiac
