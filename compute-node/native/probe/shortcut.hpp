#pragma once
#include "../engine.hpp"

namespace fermiac {

/** A rewritten program that gives the same generated quantities sooner, and serves nothing else. */
class Shortcut : public Program {
 protected:
  rapidjson::Document source;
  const std::unique_ptr<Engine> engine;
  const std::unique_ptr<Program> inner;

  Shortcut(Engine& original, const Json& description)
      : source(parse(serialize(description))), engine(original.variant(source)), inner(engine->construct({})) {}

 public:
  /** Set once it has matched the real program. */
  bool trusted = false;

  void seed(unsigned seed) override { inner->seed(seed); }
  void parameter_shapes(Names&, Shapes&) override { throw std::logic_error("Not in a shortcut."); }
  double log_density(const double*, double*, bool) override { throw std::logic_error("Not in a shortcut."); }
  void unconstrain(const stan::io::var_context&, Numbers&) override { throw std::logic_error("Not in a shortcut."); }
};

}  // namespace fermiac
