// nutpie as a sampler: a library that the host loads, and that nutpie then loads as its model.
// nutpie's sampler is a Python extension, so this starts an interpreter to run `fermiac/nutpie_chain.py`.
#include <Python.h>

#include "bridgestan.hpp"
#include "start.hpp"

namespace fermiac {
namespace {

/** The columns that `nutpie_chain.py` returns. */
const Names sampler_columns{"lp__", "accept_stat__", "stepsize__", "treedepth__", "n_leapfrog__", "divergent__", "energy__"};

PyObject* unless_raised(PyObject* result) {
  if (result) return result;
  PyErr_Print();
  fail("sampler_broke", "nutpie failed.");
}

const char* library_of(const void* symbol) {
  Dl_info found;
  dladdr(symbol, &found);
  return found.dli_fname;
}

/** Starts Python and returns the module `nutpie_chain`, or null if it cannot be imported. */
PyObject* driver() {
  static PyObject* const module = [] {
    // nutpie evaluates the model on a thread of its own, which needs as deep a stack as the main one.
    setenv("RUST_MIN_STACK", "8388608", 1);
    // Extensions find the interpreter among the global symbols. BridgeStan's names stay out of those, for stanli's sake.
    dlopen(library_of(&Py_Version), RTLD_LAZY | RTLD_GLOBAL);
    PyConfig config;
    PyConfig_InitPythonConfig(&config);
    config.site_import = config.install_signal_handlers = config.buffered_stdio = 0;
    Py_InitializeFromConfig(&config);
    return PyImport_ImportModule("fermiac.nutpie_chain");
  }();
  return module;
}

/** A list for each of `sampler_columns`, or None if the chain gave up at a divergence. */
PyObject* sample(const Json& options, const Chain& chain, size_t warmup, unsigned seed) {
  PyObject* function = PyObject_GetAttrString(unless_raised(driver()), "sample");
  PyObject* keywords = Py_BuildValue("{s:n,s:n,s:n,s:I}", "dimension", chain.dimension(), "families",
                                     chain.family_count(), "warmup", warmup, "seed", seed);
  for (const auto& [name, value] : options.GetObject()) {
    PyObject* number = value.IsInt64() ? PyLong_FromLongLong(value.GetInt64())
                       : value.IsBool() ? PyBool_FromLong(value.GetBool())
                                        : PyFloat_FromDouble(value.GetDouble());
    PyDict_SetItemString(keywords, name.GetString(), number);
  }
  return unless_raised(PyObject_Call(function, Py_BuildValue("(s)", library_of(&bs_major_version)), keywords));
}

struct Moments {
  Numbers means, variances;

  explicit Moments(const std::vector<Numbers>& draws) : means(draws[0].size()), variances(means.size()) {
    for (const Numbers& draw : draws) {
      for (size_t i = 0; i < draw.size(); ++i) means[i] += draw[i] / draws.size();
    }
    for (const Numbers& draw : draws) {
      for (size_t i = 0; i < draw.size(); ++i) variances[i] += std::pow(draw[i] - means[i], 2) / draws.size();
    }
  }
};

double statistic_of(PyObject* statistics, size_t column, size_t draw) {
  return PyFloat_AsDouble(PyList_GetItem(PyList_GetItem(statistics, column), draw));
}

double log_density_of(const Chain& chain, PyObject* statistics, size_t draw) {
  return statistic_of(statistics, 0, draw) - chain.log_jacobians[draw];
}

/**
 * Searches for another mode, since all chains can fall into one of several. It runs a few iterations from one more
 * start, and reports their last point if that is far from the chain's draws and has as high a density. A longer second
 * run rules out a point that was only on its way to the draws.
 */
void scout(Program& program, const Numbers& start, unsigned seed, const Chain& chain, PyObject* statistics) {
  constexpr double far_sds = 8, density_slack = 5;
  if (!can_start_at(program, start)) return;
  Chain brief(program, start, 1, INFINITY);
  brief.reports_progress = false;
  current_chain = &brief;
  double lowest = INFINITY;
  for (size_t draw = 0; draw < chain.draws.size(); ++draw) lowest = std::min(lowest, log_density_of(chain, statistics, draw));
  const Moments moments(chain.draws);
  const Numbers& point = brief.last_point();
  for (const int is_second_look : {0, 1}) {
    PyObject* reached = PyObject_CallMethod(driver(), "scout", "sIi", library_of(&bs_major_version), seed, is_second_look);
    if (!reached) return PyErr_Print();
    bool is_far = false;
    for (size_t i = 0; i < point.size(); ++i) {
      is_far |= std::fabs(point[i] - moments.means[i]) > far_sds * std::sqrt(moments.variances[i]);
    }
    if (!is_far || !(PyFloat_AsDouble(reached) > lowest - density_slack)) return;
  }
  report({{"distantPoint", "[" + comma_separated(point) + "]"}});
}

/** Writes Stan CSV, with the comments that CmdStanPy requires. The draws' variances stand in for Stan's metric. */
void write_draws(CsvWriter& csv, const Outputs& outputs, Chain& chain, PyObject* statistics, double seconds) {
  Names names = sampler_columns;
  names.insert(names.end(), outputs.names.begin(), outputs.names.end());
  csv(names);
  csv("Adaptation terminated");
  csv("Step size = " + comma_separated(Numbers{statistic_of(statistics, 2, 0)}));
  csv("Diagonal elements of inverse mass matrix:");
  csv(comma_separated(Moments(chain.draws).variances));
  Numbers row, computed;
  for (size_t draw = 0; draw < chain.draws.size(); ++draw) {
    row = {log_density_of(chain, statistics, draw)};
    for (size_t column = 1; column < sampler_columns.size(); ++column) row.push_back(statistic_of(statistics, column, draw));
    outputs.compute(chain.draws[draw], true, true, computed);
    row.insert(row.end(), computed.begin(), computed.end());
    csv(row);
  }
  csv();
  csv(" Elapsed Time: " + std::to_string(chain.warmup_seconds) + " seconds (Warm-up)");
  csv("               " + std::to_string(seconds - chain.warmup_seconds) + " seconds (Sampling)");
  csv("               " + std::to_string(seconds) + " seconds (Total)");
  csv();
  csv.close();
}

}  // namespace

extern "C" [[gnu::visibility("default")]] void fermiac_prepare_nutpie() { driver(); }

extern "C" [[gnu::visibility("default")]] void fermiac_run_nutpie(Program& program, const Outputs& outputs,
                                                                  const Json& request, std::ostream& log,
                                                                  decltype(find_start) start_as_stan) {
  const Json& settings = request["settings"];
  const unsigned seed = settings["seed"].GetUint(), id = settings["id"].GetUint();
  size_t warmup = settings["num_warmup"].GetUint();
  const bool is_given = request["inits"][0].MemberCount() > 0;
  const auto spread = [&](unsigned from) {
    return spread_start(program.dimension(), settings["init"].GetDouble(), from, id, request["chains"].GetUint());
  };
  Numbers start;
  const bool resumes = request.HasMember("start") && can_start_at(program, start = numbers(request["start"]["point"]));
  if (resumes) {
    warmup = request["start"]["warmup"].GetUint();
  } else {
    start = spread(seed);
    if (is_given || !can_start_at(program, start)) start = start_as_stan(program, outputs, request, log);
  }
  if (start.empty()) fail("sampler_broke", "nutpie needs a parameter that can vary.");

  // The search for effects evaluates the program at the origin, which a caller may have given values to avoid.
  const EffectLayout layout = is_given ? EffectLayout{} : find_effects(program);
  if (!resumes) start = with_small_effects(program, layout, start);

  CsvWriter csv;
  csv.write_heading(settings);
  Chain chain(program, start, settings["thin"].GetUint(), request["mostSteps"].GetDouble(), layout);
  current_chain = &chain;
  PyObject* statistics = sample(request["nutpie"], chain, warmup, derive_seed(seed, id));
  if (statistics == Py_None) fail("diverged", "");
  write_draws(csv, outputs, chain, statistics, chain.seconds());
  if (request["scouts"].GetBool()) scout(program, spread(~seed), derive_seed(~seed, id), chain, statistics);
  if (!request["reportsAdaptation"].GetBool()) return;
  report({{"adaptation", to_object({{"point", "[" + comma_separated(chain.draws.back()) + "]"}})}});
}

}  // namespace fermiac
