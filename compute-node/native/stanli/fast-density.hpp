// stanli's fast mode, which folds rows with the same predictors together and can spread `reduce_sum` over threads.
#pragma once
#include "tape.hpp"

namespace fermiac {

/**
 * Computes only the log density. It gives no reason for a failure, so a point that fails is evaluated again by the
 * plain build.
 */
class FastDensity {
  const Stanli& api;
  const BorrowedTape tape{api};
  void* model = nullptr;

 public:
  /** If stanli cannot build it, every evaluation fails. */
  FastDensity(const Stanli& api, const Names& spellings, const std::string& data, unsigned seed, int threads) : api(api) {
    const Stanli::Options options{seed, threads, true};
    char error[256];
    for (const std::string& code : spellings) {
      if (!model) model = api.stanli_model_new_from_stan_with_opts(code.c_str(), data.c_str(), &options, error, sizeof error);
    }
  }
  FastDensity(const FastDensity&) = delete;
  ~FastDensity() {
    if (model) api.stanli_model_free(model);
  }

  bool evaluate(const double* point, double& value, double* gradient) const {
    int status = -1;
    if (model) tape.run([&] { status = api.stanli_grad(model, point, &value, gradient); });
    return status == 0;
  }
};

}  // namespace fermiac
