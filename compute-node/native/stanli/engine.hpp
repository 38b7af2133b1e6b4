// stanli as an engine.
#pragma once
#include <algorithm>
#include <cstring>
#include <optional>
#include <utility>

#include "fast-density.hpp"
#include "loading-limits.hpp"
#include "second-opinion.hpp"

namespace fermiac {

/**
 * stanli prepares every block for each set of data and runs generated quantities for every row, asked for or not.
 * So a program is two: one without generated quantities and one without a model block, each built when first needed.
 * For changed data, which means a new build each time, the second also goes without the data that it does not read.
 */
enum Variant { density, generator, lean_generator };

/** The last generated quantity of every variant: see `stanli/source.ts`. */
constexpr const char* end_mark = "fermiac_end_";

/** See `size-checks.ts`. */
constexpr const char* failed_size_check = "the sizes of two containers differ";

/** With less data than this, a second build of the density would cost more than it saves. */
constexpr size_t least_bytes_for_fast_mode = 16'000;

class StanliEngine final : public Engine {
  const Json& source;
  const std::string& data;
  const unsigned seed;
  std::optional<Variables> variables;
  std::string manifests[3];
  /** Whether a failure is only an exception, as for a shortcut that the probe can do without. */
  bool optional = false;
  static inline std::ostream* prints;

 public:
  const Stanli& api;
  /**
   * Whether to compare stanli's optimized build with a plain one: see `second-opinion.hpp`. One chain does that for
   * all.
   */
  bool verifies = false;
  /** For `reduce_sum`. */
  int threads = 1;

  StanliEngine(const Stanli& api, const Json& source, const std::string& data, unsigned seed, std::ostream* stream)
      : source(source), data(data), seed(seed), api(api) {
    prints = stream;
    const auto print = [](const char* text, size_t size) {
      if (!BorrowedTape::run_waiting_work() && prints) prints->write(text, size).flush();
    };
    api.bs_set_print_callback(print, nullptr);
  }

  static std::unique_ptr<Engine> for_request(const Stanli& api, const Json& request, const std::string& data,
                                             std::ostream* prints) {
    auto engine = std::make_unique<StanliEngine>(api, request["source"], data, request["seed"].GetUint(), prints);
    const bool fits = request.HasMember("fit");
    engine->verifies = !fits || request["fit"]["chain"].GetUint() == 1;
    if (fits) engine->threads = request["fit"]["threads"].GetInt();
    return engine;
  }

  /**
   * Throws the exception that Stan would have thrown, judged by the text, which is all that stanli gives. A fault in
   * stanli must not be taken for a rejected point, since that would bias the posterior.
   */
  [[noreturn]] void raise(char* error) const {
    std::string message = error;
    api.bs_free_error_msg(error);
    const auto says = [&](std::initializer_list<const char*> phrases) {
      return std::any_of(phrases.begin(), phrases.end(), [&](auto phrase) { return message.find(phrase) + 1; });
    };
    const std::string check = "stanli MIR check: ";
    if (message.rfind(check, 0) == 0) message.erase(0, check.size());
    if (says({failed_size_check})) give_up(failed_size_check);
    for (const std::string& start : strings(source["rejections"])) {
      if (message.rfind(start, 0) == 0) throw std::domain_error(message);
    }
    if (says({"unsupported", "unknown", "runtime-control"})) give_up(message);
    // A bad value, even of a "prior sample size".
    if (says({", but must be"})) throw std::domain_error(message);
    if (says({"out of range", "out of bounds", "must match", "mismatch", "size"})) throw std::out_of_range(message);
    if (says({"but must", "but should", "is not a valid", "not symmetric", "not positive", "Failed to integrate",
              "mxstep", "error estimate of integral"})) {
      throw std::domain_error(message);
    }
    give_up(message);
  }

  [[noreturn]] void give_up(const std::string& message) const {
    if (optional) throw std::runtime_error(message);
    fail("stopped", message);
  }

  std::string data_for(Variant& variant, const Variables& replaced) {
    if (replaced.empty()) return data;
    if (!variables) variables = to_variables(parse(data));
    const Names unread = strings(source["unread"]);
    const auto is_replaced = [&](const std::string& name) { return replaced.count(name) > 0; };
    if (variant == generator && std::none_of(unread.begin(), unread.end(), is_replaced)) variant = lean_generator;
    Variables merged = replaced;
    for (const auto& variable : *variables) {
      const bool is_dropped = variant == lean_generator && std::count(unread.begin(), unread.end(), variable.first);
      if (!is_dropped) merged.insert(variable);
    }
    return to_object(merged);
  }

  /** The density may come in a quicker form too, which compiles only for some types: see `quick-densities.ts`. */
  std::string translate(Variant variant) const {
    try {
      if (variant == density && source.HasMember("quick")) return api.translate(source["quick"].GetString());
    } catch (const std::runtime_error&) {
    }
    return api.translate(source["variants"][variant].GetString());
  }

  /** The data with the program inside it. */
  std::string input_for(Variant variant, const Variables& replaced) {
    std::string text = data_for(variant, replaced);
    try {
      if (manifests[variant].empty()) manifests[variant] = translate(variant);
    } catch (const std::runtime_error& error) {
      give_up(error.what());
    }
    const char* separator = text.find('"') == std::string::npos ? "" : ",";
    return text.insert(text.find('{') + 1, "\"__stanli\":" + manifests[variant] + separator);
  }

  void* build(Variant variant, const Variables& replaced) {
    const std::string input = input_for(variant, replaced);
    // stanli's last resort walks the syntax tree, which costs a sampler far more than a C++ build would.
    variant == density ? setenv("STANLI_NO_INTERPRETER", "1", 1) : unsetenv("STANLI_NO_INTERPRETER");
    const LoadingLimits limits(input.size());
    char* error = nullptr;
    void* model = api.bs_model_construct(input.c_str(), seed, &error);
    if (!model) raise(error);
    if (!std::strstr(api.bs_param_names(model, true, true), end_mark)) give_up("it cannot compute the generated quantities");
    return model;
  }

  /**
   * The density in stanli's fast mode. Null for small data, and for a program that prints, since a point may be
   * evaluated twice.
   */
  std::unique_ptr<FastDensity> build_fast() const {
    const Names spellings = strings(source["fast"]);
    if ((data.size() < least_bytes_for_fast_mode && threads == 1) || spellings.empty()) return nullptr;
    setenv("STANLI_NO_INTERPRETER", "1", 1);
    const LoadingLimits limits(2 * data.size());
    return std::make_unique<FastDensity>(api, spellings, data, seed, threads);
  }

  /** Gives up unless `model`, which has just accepted `point`, agrees there with a plain build. */
  void verify(void* model, Variant variant, const double* point) {
    if (!source["loops"][variant].GetBool()) return;
    const std::string input = input_for(variant, {});
    const LoadingLimits limits(input.size());
    std::ostream* const silenced = std::exchange(prints, nullptr);
    const bool agrees = agrees_with_plain_build(api, model, input, seed, variant == density, point);
    prints = silenced;
    if (!agrees) give_up("its optimized graph disagrees with its plain one");
  }

  std::unique_ptr<Program> construct(const Variables& replaced) override;

  std::unique_ptr<Engine> variant(const Json& other) override {
    auto engine = std::make_unique<StanliEngine>(api, other, data, seed, prints);
    engine->optional = true;
    return engine;
  }
};

class Interpreted final : public Program {
  StanliEngine& engine;
  const Stanli& api = engine.api;
  const Variables replaced;
  /** The two builds of the program, by `Variant`: its density and its generated quantities. Null until needed. */
  void* halves[2] = {};
  bool verified[2] = {};
  /** Built at the first point that the plain build accepts, and kept only if the two agree there. */
  std::unique_ptr<FastDensity> fast;
  bool has_tried_fast = false;
  void* rng = nullptr;
  char* error = nullptr;

  void* half(Variant which) { return halves[which] ? halves[which] : halves[which] = engine.build(which, replaced); }
  void* either() { return halves[generator] ? halves[generator] : half(density); }
  void check(int status) {
    if (status != 0) engine.raise(error);
  }
  void verify_once(Variant which, const double* point) {
    if (!engine.verifies || !replaced.empty() || std::exchange(verified[which], true)) return;
    engine.verify(halves[which], which, point);
  }
  void try_fast_once(const double* point, double value, const double* gradient) {
    if (!replaced.empty() || std::exchange(has_tried_fast, true) || !(fast = engine.build_fast())) return;
    Numbers expected(gradient, gradient + dimension()), seen(expected.size() + 1);
    expected.push_back(value);
    if (!fast->evaluate(point, seen.back(), seen.data()) || !are_close(seen, expected, 1e-7)) fast.reset();
  }

 public:
  Interpreted(StanliEngine& engine, Variables replaced) : engine(engine), replaced(std::move(replaced)) {}

  ~Interpreted() override {
    for (void* model : halves) {
      if (model) api.bs_model_destruct(model);
    }
    if (rng) api.bs_rng_destruct(rng);
  }

  size_t dimension() override { return api.bs_param_unc_num(either()); }

  Names columns(Through through) override {
    const bool all = through == Through::generated;
    std::istringstream list(api.bs_param_names(all ? half(generator) : either(), through >= Through::transformed, all));
    Names names;
    for (std::string name; std::getline(list, name, ',');) names.push_back(name);
    if (all) names.pop_back();
    return names;
  }

  void parameter_shapes(Names& names, Shapes& shapes) override {
    names.clear();
    shapes.clear();
    // The indices of a variable's last column are its sizes.
    for (const std::string& column : columns(Through::parameters)) {
      std::istringstream parts(column);
      std::string part;
      std::getline(parts, part, '.');
      if (names.empty() || names.back() != part) names.push_back(part), shapes.emplace_back();
      for (shapes.back().clear(); std::getline(parts, part, '.');) shapes.back().push_back(std::stoul(part));
    }
  }

  /** stanli always adds the Jacobian. The methods that come here ask to go without only to try a starting point. */
  double log_density(const double* point, double* gradient, bool) override {
    double value;
    if (fast && fast->evaluate(point, value, gradient)) return value;
    check(api.bs_log_density_gradient(half(density), true, true, point, &value, gradient, &error));
    if (std::isfinite(value)) verify_once(density, point), try_fast_once(point, value, gradient);
    return value;
  }

  void seed(unsigned seed) override {
    if (rng) api.bs_rng_destruct(rng);
    rng = api.bs_rng_construct(seed, nullptr);
  }

  void constrain(Numbers& point, Through through, Numbers& row) override {
    const bool all = through == Through::generated, transformed = through >= Through::transformed;
    void* model = half(all ? generator : density);
    if (!rng) seed(1);
    row.resize(api.bs_param_num(model, transformed, all));
    if (!row.empty()) check(api.bs_param_constrain(model, transformed, all, point.data(), row.data(), rng, &error));
    if (all) verify_once(generator, point.data()), row.pop_back();
  }

  void unconstrain(const Numbers& parameters, Numbers& point) override {
    point.resize(dimension());
    if (!point.empty()) check(api.bs_param_unconstrain(either(), parameters.data(), point.data(), &error));
  }

  void unconstrain(const stan::io::var_context& parameters, Numbers& point) override {
    Names names;
    Shapes shapes;
    parameter_shapes(names, shapes);
    Numbers all;
    for (size_t i = 0; i < names.size(); ++i) {
      parameters.validate_dims("parameter initialization", names[i], "double", shapes[i]);
      const Numbers values = parameters.vals_r(names[i]);
      all.insert(all.end(), values.begin(), values.end());
    }
    unconstrain(all, point);
  }
};

inline std::unique_ptr<Program> StanliEngine::construct(const Variables& replaced) {
  return std::make_unique<Interpreted>(*this, replaced);
}

}  // namespace fermiac
