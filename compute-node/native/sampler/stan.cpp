// Stan's own algorithms, with CmdStan's defaults. The settings come from `samplers/settings.ts`.
// This is most of the host's build time, so it is compiled apart from the rest.
#include <stan/mcmc/hmc/nuts/adapt_dense_e_nuts.hpp>
#include <stan/mcmc/hmc/nuts/adapt_diag_e_nuts.hpp>
#include <stan/mcmc/hmc/nuts/adapt_unit_e_nuts.hpp>
#include <stan/services/optimize/laplace_sample.hpp>
#include <stan/services/optimize/lbfgs.hpp>
#include <stan/services/pathfinder/multi.hpp>
#include <stan/services/sample/fixed_param.hpp>
#include <stan/services/util/run_adaptive_sampler.hpp>
#include <stan/services/util/run_sampler.hpp>

#include "callbacks.hpp"
#include "stan-model.hpp"

namespace fermiac {
namespace {

namespace services = stan::services;
using Model = stan::model::model_base;
using UnitNuts = stan::mcmc::adapt_unit_e_nuts<Model, stan::rng_t>;

/** L-BFGS: its history, its first step, and the tolerances of the objective, gradient and parameters. */
#define LBFGS_DEFAULTS 5, 0.001, 1e-12, 1e4, 1e-8, 1e7, 1e-8
constexpr int optimizer_iterations = 2000, path_iterations = 1000, elbo_draws = 25;
constexpr int init_buffer = 75, term_buffer = 50, base_window = 25;

class Fit {
  const Json& request;
  const Json& settings = request["settings"];
  const unsigned seed = settings["seed"].GetUint(), chain = settings["id"].GetUint();
  const int refresh = settings["refresh"].GetInt();
  const double radius = settings["init"].GetDouble();
  /** One for each path of Pathfinder, and otherwise one. */
  std::vector<std::shared_ptr<stan::io::var_context>> inits;
  StanModel adapted;
  Model& model = adapted;
  Logger logger;
  Progress progress;
  StartWriter start{adapted.has_started};
  CsvWriter csv;
  stan::callbacks::writer unused;
  stan::callbacks::structured_writer unused_record;

  int setting(const char* name) const { return settings[name].GetInt(); }

  /** Takes up another fit's adaptation, unless its sizes differ or this density is zero at its point. */
  template <typename Nuts>
  bool resume(Nuts& sampler, Numbers& point) try {
    if (!request.HasMember("start")) return false;
    const Json& earlier = request["start"];
    Numbers given = numbers(earlier["point"]), metric = numbers(earlier["inverseMetric"]);
    std::vector<int> no_integers;
    if (given.size() != model.num_params_r()) return false;
    if (!std::isfinite(model.log_prob_propto_jacobian(given, no_integers, nullptr))) return false;
    if constexpr (!std::is_same_v<Nuts, UnitNuts>) {
      auto& own = sampler.z().inv_e_metric_;
      if (metric.size() != size_t(own.size())) return false;
      std::copy(metric.begin(), metric.end(), own.data());
    }
    sampler.set_nominal_stepsize(earlier["stepSize"].GetDouble());
    point = given;
    return adapted.has_started = true;
  } catch (const std::domain_error&) {
    return false;
  }

  template <typename Nuts>
  int nuts() {
    constexpr bool has_metric = !std::is_same_v<Nuts, UnitNuts>;
    stan::rng_t rng = services::util::create_rng(seed, chain);
    Nuts sampler(model, rng);
    sampler.set_nominal_stepsize(1);
    sampler.set_max_depth(setting("max_depth"));
    Numbers point;
    int warmup = setting("num_warmup");
    if (resume(sampler, point)) {
      // With no windows, only the step size is adapted.
      progress.iteration = warmup - request["start"]["warmup"].GetInt();
      warmup -= progress.iteration;
    } else {
      point = services::util::initialize(model, *inits[0], rng, radius, true, logger, start);
      if constexpr (has_metric) {
        if (warmup > 0) sampler.set_window_params(warmup, init_buffer, term_buffer, base_window, logger);
      }
    }
    auto& steps = sampler.get_stepsize_adaptation();
    steps.set_mu(log(10 * sampler.get_nominal_stepsize()));
    steps.set_delta(settings["delta"].GetDouble());
    steps.set_gamma(0.05), steps.set_kappa(0.75), steps.set_t0(10);

    const int draws = setting("num_samples"), thin = setting("thin");
    if (warmup > 0) {
      services::util::run_adaptive_sampler(sampler, model, point, warmup, draws, thin, refresh, false, rng, progress,
                                           logger, csv, unused);
    } else {
      services::util::run_sampler(sampler, model, point, 0, draws, thin, refresh, false, rng, progress, logger, csv, unused);
    }
    if (request["reportsAdaptation"].GetBool() && csv.rows > 0) {
      std::string metric;
      if constexpr (has_metric) metric = comma_separated(sampler.z().inv_e_metric_);
      report({{"adaptation", to_object({{"stepSize", serialize(Json(sampler.get_nominal_stepsize()))},
                                        {"inverseMetric", "[" + metric + "]"},
                                        {"point", "[" + comma_separated(sampler.z().q) + "]"}})}});
    }
    return services::error_codes::OK;
  }

  int sample() {
    if (settings["algorithm"] == "fixed_param") {
      return services::sample::fixed_param(model, *inits[0], seed, chain, radius, setting("num_samples"), setting("thin"),
                                           refresh, progress, logger, start, csv, unused);
    }
    if (settings["metric"] == "unit_e") return nuts<UnitNuts>();
    if (settings["metric"] == "dense_e") return nuts<stan::mcmc::adapt_dense_e_nuts<Model, stan::rng_t>>();
    return nuts<stan::mcmc::adapt_diag_e_nuts<Model, stan::rng_t>>();
  }

  template <bool jacobian>
  int optimize(stan::callbacks::writer& result) {
    return services::optimize::lbfgs<Model, jacobian>(model, *inits[0], seed, chain, radius, LBFGS_DEFAULTS,
                                                      optimizer_iterations, false, refresh, progress, logger, start, result);
  }

  int laplace(Program& program) {
    LastRow mode;
    if (const int status = optimize<true>(mode)) return status;
    // The row begins with lp__ and converged__.
    const auto first = mode.values.begin() + 2;
    Numbers point;
    program.unconstrain(Numbers(first, first + program.columns(Through::parameters).size()), point);
    return services::laplace_sample<true>(model, Eigen::Map<Eigen::VectorXd>(point.data(), point.size()), setting("draws"),
                                          true, seed, refresh, progress, logger, csv, unused_record);
  }

  int pathfinder() {
    stan::math::init_threadpool_tbb(1);
    const int paths = setting("num_paths"), draws = setting("num_draws");
    if (paths == 1) {
      return services::pathfinder::pathfinder_lbfgs_single(model, *inits[0], seed, chain, radius, LBFGS_DEFAULTS,
                                                           path_iterations, elbo_draws, draws, false, refresh, progress,
                                                           logger, start, csv, unused_record);
    }
    std::vector<StartWriter> starts(paths, start);
    std::vector<stan::callbacks::writer> path_draws(paths);
    std::vector<stan::callbacks::structured_writer> path_records(paths);
    return services::pathfinder::pathfinder_lbfgs_multi(
        model, inits, seed, chain, radius, LBFGS_DEFAULTS, path_iterations, elbo_draws, draws, setting("num_psis_draws"),
        paths, false, refresh, progress, logger, starts, path_draws, path_records, csv, unused_record);
  }

  int dispatch(Program& program) try {
    const Json& method = settings["method"];
    if (method == "sample") return sample();
    if (method == "optimize") return optimize<false>(csv);
    return method == "laplace" ? laplace(program) : pathfinder();
  } catch (const std::exception& error) {
    logger.error(error.what());
    return services::error_codes::SOFTWARE;
  }

 public:
  Fit(Program& program, const Outputs& outputs, const Json& request, std::ostream& log)
      : request(request), adapted(program, outputs), logger(log) {
    for (const Json& values : request["inits"].GetArray()) {
      inits.push_back(std::make_shared<stan::json::json_data>(read_context(serialize(values))));
    }
  }

  void run(Program& program) {
    csv.write_heading(settings);
    // NUTS reports success when it finds no step size, as for an improper posterior.
    if (dispatch(program) == services::error_codes::OK && csv.rows > 0) return csv.close();
    explain_failure();
  }

  Numbers find_start() try {
    stan::rng_t rng = services::util::create_rng(seed, chain);
    return services::util::initialize(model, *inits[0], rng, radius, false, logger, start);
  } catch (const std::exception& error) {
    logger.error(error.what());
    explain_failure();
  }

  [[noreturn]] void explain_failure() const {
    if (!adapted.fault.empty()) fail("stopped", adapted.fault);
    if (!adapted.has_started && !adapted.rejection.empty()) fail("no_start", adapted.rejection);
    fail("stopped", logger.last_error());
  }
};

}  // namespace

void run_stan(Program& program, const Outputs& outputs, const Json& request, std::ostream& log) {
  Fit(program, outputs, request, log).run(program);
}

Numbers find_start(Program& program, const Outputs& outputs, const Json& request, std::ostream& log) {
  return Fit(program, outputs, request, log).find_start();
}

}  // namespace fermiac
