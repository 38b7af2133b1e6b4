// BridgeStan's C interface, through which nutpie calls a model, over one Chain.
// The model shows nutpie one made-up output. Its real ones are computed afterwards, for the kept draws alone.
#pragma once
#include "chain.hpp"

namespace fermiac {
inline Chain* current_chain;
}

#pragma GCC visibility push(default)
extern "C" {

int bs_major_version = 2, bs_minor_version = 7, bs_patch_version = 0;

/** In place of data, `nutpie_chain.py` passes the length of the warm-up. */
void* bs_model_construct(const char* data, unsigned, char**) {
  fermiac::current_chain->begin_sampler(std::stoul(data));
  return fermiac::current_chain;
}
/** nutpie refuses a model that lacks this text. With one chain, only one thread evaluates it. */
const char* bs_model_info(void*) { return "STAN_THREADS=true"; }
const char* bs_name(void*) { return "model"; }
const char* bs_param_names(void*, bool, bool) { return "unused"; }
int bs_param_num(void*, bool, bool) { return 1; }
int bs_param_unc_num(fermiac::Chain* chain) { return chain->dimension(); }

const char* bs_param_unc_names(fermiac::Chain* chain) {
  static std::string names;
  names = "x.1";
  for (size_t i = 2; i <= chain->dimension(); ++i) names += ",x." + std::to_string(i);
  return names.c_str();
}

int bs_log_density_gradient(fermiac::Chain* chain, bool, bool, const double* position, double* value, double* gradient,
                            const char** error) {
  if (chain->log_density(position, *value, gradient)) return 0;
  *error = "rejected";
  return -1;
}

/** nutpie calls this once for each iteration, in warm-up too. */
int bs_param_constrain(fermiac::Chain* chain, bool, bool, const double* position, double* output, void*, char**) {
  chain->add_draw(position);
  *output = 0;
  return 0;
}

void* bs_rng_construct(unsigned, char**) { return fermiac::current_chain; }
void bs_rng_destruct(void*) {}
void bs_model_destruct(void*) {}
void bs_free_error_msg(char*) {}

// nutpie looks these up, and never calls them.
int bs_log_density() { return -1; }
int bs_log_density_hessian() { return -1; }
int bs_log_density_hessian_vector_product() { return -1; }
int bs_param_unconstrain() { return -1; }
int bs_param_unconstrain_json() { return -1; }
int bs_set_print_callback() { return -1; }
}
#pragma GCC visibility pop
