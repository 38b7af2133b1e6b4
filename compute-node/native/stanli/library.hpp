// The BridgeStan interface of stanli's shared library, and its Stan compiler.
#pragma once
#include "../engine.hpp"

namespace fermiac {

struct Stanli {
  void* const library;
  explicit Stanli(const char* path) : library(open_library(path)) {}

  struct Options {
    uint32_t seed;
    int threads_per_chain, fast_math;
  };

#define SYMBOL(name, Result, ...) \
  Result (*const name)(__VA_ARGS__) = reinterpret_cast<Result (*)(__VA_ARGS__)>(dlsym(library, #name))
  SYMBOL(stanli_build_id, const char*);
  SYMBOL(stanli_stan_to_mir_with_opts, char*, const char*, const char* const*, size_t, int, char*, size_t);
  SYMBOL(stanli_string_free, void, char*);
  SYMBOL(stanli_model_new_from_stan_with_opts, void*, const char*, const char*, const Options*, char*, size_t);
  SYMBOL(stanli_model_free, void, void*);
  SYMBOL(stanli_grad, int, void*, const double*, double*, double*);
  SYMBOL(bs_model_construct, void*, const char*, unsigned, char**);
  SYMBOL(bs_model_destruct, void, void*);
  SYMBOL(bs_free_error_msg, void, char*);
  SYMBOL(bs_param_unc_num, int, void*);
  SYMBOL(bs_param_num, int, void*, bool, bool);
  SYMBOL(bs_param_names, const char*, void*, bool, bool);
  SYMBOL(bs_log_density_gradient, int, void*, bool, bool, const double*, double*, double*, char**);
  SYMBOL(bs_param_constrain, int, void*, bool, bool, const double*, double*, void*, char**);
  SYMBOL(bs_param_unconstrain, int, void*, const double*, double*, char**);
  SYMBOL(bs_rng_construct, void*, unsigned, char**);
  SYMBOL(bs_rng_destruct, void, void*);
  SYMBOL(bs_set_print_callback, int, void (*)(const char*, size_t), char**);
#undef SYMBOL

  /** The program as stanli takes it, inside the data under the key `__stanli`. */
  std::string translate(const char* code) const {
    char error[4096] = "";
    char* text = stanli_stan_to_mir_with_opts(code, nullptr, 0, 0, error, sizeof error);
    if (!text) throw std::runtime_error(error);
    const std::string mir = to_json(text);
    stanli_string_free(text);
    return to_object({{"build_id", to_json(stanli_build_id())}, {"mir", mir}, {"name", to_json("model")}});
  }
};

}  // namespace fermiac
