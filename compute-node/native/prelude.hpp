// Precompiled, and included before the C++ that stanc writes.
#pragma once
#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string_view>

#include "program.hpp"

// With the old C library that conda builds against, each of Stan's checks for NaN would be a call into that library.
#if _GLIBCXX_HAVE_OBSOLETE_ISNAN && !_GLIBCXX_NO_OBSOLETE_ISINF_ISNAN_DYNAMIC
extern "C" inline int isnan(double value) noexcept { return value != value; }
extern "C" inline int isinf(double value) noexcept { return (value == HUGE_VAL) - (value == -HUGE_VAL); }
#endif

// Some of Stan's functions leave their checks of sizes to Eigen. Stan checks every index itself, so those are dropped.
namespace fermiac {

constexpr bool compares_sizes(std::string_view test) { return test.find("() ==") != test.npos; }
[[noreturn, gnu::cold, gnu::noinline]] inline void fail_on_sizes() {
  throw std::invalid_argument("The sizes of two containers must match");
}

}  // namespace fermiac

#define eigen_assert(test) \
  (std::bool_constant<fermiac::compares_sizes(#test)>::value && !(test) ? fermiac::fail_on_sizes() : void())

// Boost calls these functions once at load, to suit threads before C++11, and so has them compiled into every model.
namespace boost::math::detail {

struct no_initializer {
  static void force_instantiate() {}
};

#define NO_INITIALIZER(name)                       \
  template <class, class>                          \
  struct name;                                     \
  template <class Policy>                          \
  struct name<double, Policy> : no_initializer {}; \
  template <class Policy>                          \
  struct name<long double, Policy> : no_initializer {};
NO_INITIALIZER(igamma_initializer)
NO_INITIALIZER(lgamma_initializer)
NO_INITIALIZER(bessel_k0_initializer)
NO_INITIALIZER(bessel_k1_initializer)

template <class, class, class>
struct owens_t_initializer;
template <class Policy, class Tag>
struct owens_t_initializer<double, Policy, Tag> : no_initializer {};

template <class>
struct bessel_j1_initializer;
template <>
struct bessel_j1_initializer<long double> : no_initializer {};

}  // namespace boost::math::detail

// Stan's own counts a scalar beside an empty vector as one element, so `normal_rng(mu, 1)` crashes when `mu` is empty.
#define STAN_MATH_PRIM_FUN_MAX_SIZE_HPP
#include <stan/math/prim/fun/size.hpp>

namespace stan::math {

template <typename... Arguments>
inline int64_t max_size(const Arguments&... arguments) {
  const auto [least, most] = std::minmax({int64_t(math::size(arguments))...});
  return least == 0 ? 0 : most;
}

}  // namespace stan::math

// Stan's own base class instantiates the log density sixteen times. This one instantiates nothing.
#define STAN_MODEL_MODEL_BASE_CRTP_HPP
#define USING_R
#include <stan/model/model_header.hpp>
#ifdef STAN_THREADS
#include <tbb/global_control.h>
#endif

namespace stan::model {

template <typename Model>
struct model_base_crtp {
  size_t num_params_r__;
  explicit model_base_crtp(size_t dimension) : num_params_r__(dimension) {}
  virtual ~model_base_crtp() = default;
};

}  // namespace stan::model

namespace fermiac {

inline const char* const* locations;

template <typename... Arguments>
void check_equal_sizes(const char* function, const Arguments&... arguments) {
  long first = -1;
  const auto check = [&](long size) {
    if (first < 0) first = size;
    stan::math::check_size_match(function, "One argument", first, "another", size);
  };
  ((stan::is_stan_scalar<Arguments>::value ? void() : check(stan::math::size(arguments))), ...);
}

#ifdef STAN_THREADS
inline int threads = 1;

inline bool use_threads(int count) {
  static const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, threads = count);
  return true;
}

/** Stan's own `reduce_sum` cuts its slices by the load of the moment, so a seed would not fix the rounding or the draws. */
template <typename Function, typename Sliced, typename... Shared>
auto reduce_sum(Sliced&& sliced, int grainsize, std::ostream* prints, Shared&&... shared) {
  stan::math::check_positive("reduce_sum", "grainsize", grainsize);
  const int size = std::max<int>(grainsize, (sliced.size() + threads - 1) / threads);
  return stan::math::reduce_sum_static<Function>(std::forward<Sliced>(sliced), size, prints, std::forward<Shared>(shared)...);
}
#endif

template <typename Model>
class Compiled final : public Program {
  using Variables = Eigen::Matrix<stan::math::var, -1, 1>;
  const Model model;
  std::ostream* const prints;
  stan::rng_t generator;
  std::vector<int> no_integers;

 public:
  Compiled(stan::io::var_context& data, unsigned seed, std::ostream* prints)
      : model(data, seed, prints), prints(prints) {}

  size_t dimension() override { return model.num_params_r__; }

  Names columns(Through through) override {
    Names names;
    model.constrained_param_names(names, through >= Through::transformed, through == Through::generated);
    return names;
  }

  void parameter_shapes(Names& names, Shapes& shapes) override {
    model.get_param_names(names, false, false);
    model.get_dims(shapes, false, false);
  }

  double log_density(const double* point, double* gradient, bool jacobian) override {
#ifdef STAN_THREADS
    // A sampler may call from a thread of its own.
    static thread_local stan::math::ChainableStack stack_of_thread;
#endif
    stan::math::nested_rev_autodiff tape;
    Variables variables(dimension());
    std::copy_n(point, dimension(), variables.data());
    stan::math::var total = jacobian ? model.template log_prob<true, true>(variables, prints)
                                     : model.template log_prob<true, false>(variables, prints);
    total.grad();
    for (const auto& variable : variables) *gradient++ = variable.adj();
    return total.val();
  }

  void seed(unsigned seed) override { generator = stan::services::util::create_rng(seed, 0); }

  void constrain(Numbers& point, Through through, Numbers& row) override {
    model.write_array(generator, point, no_integers, row, through >= Through::transformed,
                      through == Through::generated, prints);
  }

  void unconstrain(const Numbers& parameters, Numbers& point) override {
    model.unconstrain_array(parameters, point, prints);
  }

  void unconstrain(const stan::io::var_context& parameters, Numbers& point) override {
    point.resize(dimension());
    model.transform_inits_impl(parameters, point, prints);
  }
};

}  // namespace fermiac

// stanc's C++ for common.stan, whose `final` methods have no base to override.
#define final
#define stan_model common_model
#include "common.hpp"
#undef stan_model
#undef final

inline fermiac::Program* instantiate_common(stan::io::var_context& data) {
  return new fermiac::Compiled<common_model>(data, 0, nullptr);
}

/** Many of Stan's distribution functions would read past the end of their shortest argument. */
#define FERMIAC_CHECKED(function)                        \
  [](const auto&... arguments) {                         \
    fermiac::check_equal_sizes(#function, arguments...); \
    return stan::math::function(arguments...);           \
  }

#define FERMIAC_EXPORT(Model)                                                                    \
  extern "C" [[gnu::visibility("default")]] fermiac::Program* fermiac_construct(                 \
      stan::io::var_context& data, unsigned seed, std::ostream* prints, const char* const* at) { \
    fermiac::locations = at;                                                                     \
    return new fermiac::Compiled<Model>(data, seed, prints);                                     \
  }
