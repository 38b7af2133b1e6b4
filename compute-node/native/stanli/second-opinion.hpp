// stanli's optimizer turns some loops into wrong graphs: those that store one value, or take one density, at each turn.
// Whether the turns are alike can depend on the data, so no rule over the program can rule that out. Such a graph is wrong
// nearly everywhere, so it is compared, at the first point that it accepts, with one that was built the plain way.
#pragma once
#include <cstdlib>
#include <utility>

#include "library.hpp"

namespace fermiac {

/** The log density and its gradient, or else every output. Nothing if the point is rejected. */
inline Numbers observe(const Stanli& api, void* model, bool density, const double* point) {
  Numbers row(1 + (density ? api.bs_param_unc_num(model) : api.bs_param_num(model, true, true)));
  double* out = row.data();
  char* error = nullptr;
  void* rng = api.bs_rng_construct(1, &error);
  const int status = density ? api.bs_log_density_gradient(model, true, true, point, out, out + 1, &error)
                             : api.bs_param_constrain(model, true, true, point, out, rng, &error);
  api.bs_rng_destruct(rng);
  return status == 0 ? row : Numbers();
}

/** Builds the model with these switches set in the environment, where stanli reads them. Null if it cannot. */
inline void* construct_with(const Names& switches, const Stanli& api, const std::string& input, unsigned seed) {
  for (const std::string& name : switches) setenv(name.c_str(), "1", 1);
  char* error = nullptr;
  void* model = api.bs_model_construct(input.c_str(), seed, &error);
  for (const std::string& name : switches) unsetenv(name.c_str());
  return model;
}

/**
 * Whether `model` agrees at `point` with a build made without the optimizer. False too if nothing could be compared.
 */
inline bool agrees_with_plain_build(const Stanli& api, void* model, const std::string& input, unsigned seed, bool density,
                                    const double* point) {
  unsetenv("STANLI_NO_INTERPRETER");
  // For the outputs there is a way with no graph at all, which drops them if it lacks one of their functions.
  void* plain = density ? nullptr : construct_with({"STANLI_WA_FORCE_INTERP"}, api, input, seed);
  if (plain && api.bs_param_num(plain, true, true) != api.bs_param_num(model, true, true)) {
    api.bs_model_destruct(std::exchange(plain, nullptr));
  }
  const Names unoptimized{"STANLI_NO_REROLL", "STANLI_NO_PARTITION", "STANLI_NO_INPLACE", "STANLI_NO_CSE"};
  if (!plain) plain = construct_with(unoptimized, api, input, seed);
  if (!plain) return false;
  const Numbers expected = observe(api, plain, density, point);
  api.bs_model_destruct(plain);
  return !expected.empty() && are_close(observe(api, model, density, point), expected, 1e-8);
}

}  // namespace fermiac
