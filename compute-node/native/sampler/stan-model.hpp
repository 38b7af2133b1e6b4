// A Program as Stan's algorithms expect it.
#pragma once
#include <stan/model/model_base.hpp>

#include "fit.hpp"

namespace fermiac {

class StanModel final : public stan::model::model_base {
  using Var = stan::math::var;
  using Vars = Eigen::Matrix<Var, -1, 1>;
  using Integers = std::vector<int>;

  Program& program;
  const Outputs& outputs;
  mutable Numbers point, row;

  /** Runs `work`, and notes what it throws: Stan's algorithms tell of exceptions only in their log. */
  template <typename Work>
  auto noting_errors(const Work& work) const {
    try {
      return work();
    } catch (const std::domain_error& error) {
      rejection = error.what();
      throw;
    } catch (const std::exception& error) {
      fault = error.what();
      throw;
    }
  }

  double log_density(const double* at, double* gradient, bool jacobian) const {
    const double value = noting_errors([&] {
      const double own = program.log_density(at, gradient, jacobian);
      // Truncation far in a tail rounds to this, and Stan's sampler would accept it and never leave.
      if (own == INFINITY) throw std::domain_error("The log density is +infinity.");
      return own;
    });
    if (has_started) return value;
    const bool is_smooth = std::all_of(gradient, gradient + num_params_r(), [](double x) { return std::isfinite(x); });
    if (!is_smooth) rejection = "Gradient evaluated at the initial value is not finite.";
    if (!std::isfinite(value)) rejection = "Log probability evaluates to log(0), i.e. negative infinity.";
    return value;
  }

  double evaluate(const double* at, bool jacobian) const {
    row.resize(num_params_r());
    return log_density(at, row.data(), jacobian);
  }

  Var evaluate(const Var* at, bool jacobian) const {
    const size_t size = num_params_r();
    auto& arena = stan::math::ChainableStack::instance_->memalloc_;
    auto** operands = arena.alloc_array<stan::math::vari*>(size);
    double* gradient = arena.alloc_array<double>(size);
    point.resize(size);
    for (size_t i = 0; i < size; ++i) operands[i] = at[i].vi_, point[i] = at[i].val();
    return stan::math::make_callback_var(log_density(point.data(), gradient, jacobian), [=](auto& total) {
      for (size_t i = 0; i < size; ++i) operands[i]->adj_ += total.adj_ * gradient[i];
    });
  }

  template <typename Vector>
  void write(const Vector& at, Vector& out, bool transformed, bool generated) const {
    point.assign(at.data(), at.data() + at.size());
    noting_errors([&] { outputs.compute(point, transformed, generated, row); });
    out.resize(row.size());
    std::copy(row.begin(), row.end(), out.data());
  }

 public:
  /** Set once an algorithm has found its starting point. */
  bool has_started = false;
  /** Why the latest point was rejected, and the latest exception of any other kind. */
  mutable std::string rejection, fault;

  StanModel(Program& program, const Outputs& outputs)
      : model_base(program.dimension()), program(program), outputs(outputs) {}

  std::string model_name() const override { return "model"; }
  Names model_compile_info() const override { return {}; }

  // Stan asks for these two only of the parameters.
  void get_param_names(Names& out, bool, bool) const override {
    Shapes shapes;
    program.parameter_shapes(out, shapes);
  }
  void get_dims(Shapes& out, bool, bool) const override {
    Names variables;
    program.parameter_shapes(variables, out);
  }

  void constrained_param_names(Names& out, bool transformed, bool generated) const override {
    out.insert(out.end(), outputs.names.begin(), outputs.names.begin() + outputs.width(transformed, generated));
  }
  void unconstrained_param_names(Names& out, bool, bool) const override {
    for (size_t i = 1; i <= num_params_r(); ++i) out.push_back("unconstrained." + std::to_string(i));
  }

  // No algorithm needs the constants of the density, so every variant drops them.
#define LOG_PROB(name, jacobian)                                                                              \
  double name(Eigen::VectorXd& at, std::ostream*) const override { return evaluate(at.data(), jacobian); }    \
  Var name(Vars& at, std::ostream*) const override { return evaluate(at.data(), jacobian); }                  \
  double name(Numbers& at, Integers&, std::ostream*) const override { return evaluate(at.data(), jacobian); } \
  Var name(std::vector<Var>& at, Integers&, std::ostream*) const override { return evaluate(at.data(), jacobian); }
  LOG_PROB(log_prob, false)
  LOG_PROB(log_prob_propto, false)
  LOG_PROB(log_prob_jacobian, true)
  LOG_PROB(log_prob_propto_jacobian, true)
#undef LOG_PROB

  void write_array(stan::rng_t&, Eigen::VectorXd& at, Eigen::VectorXd& out, bool transformed, bool generated,
                   std::ostream*) const override {
    write(at, out, transformed, generated);
  }
  void write_array(stan::rng_t&, Numbers& at, Integers&, Numbers& out, bool transformed, bool generated,
                   std::ostream*) const override {
    write(at, out, transformed, generated);
  }

  void transform_inits(const stan::io::var_context& values, Integers&, Numbers& out, std::ostream*) const override {
    noting_errors([&] { program.unconstrain(values, out); });
  }
  void transform_inits(const stan::io::var_context& values, Eigen::VectorXd& out, std::ostream*) const override {
    program.unconstrain(values, point);
    out = Eigen::Map<Eigen::VectorXd>(point.data(), point.size());
  }

  void unconstrain_array(const Numbers& values, Numbers& out, std::ostream*) const override {
    program.unconstrain(values, out);
  }
  void unconstrain_array(const Eigen::VectorXd& values, Eigen::VectorXd& out, std::ostream*) const override {
    program.unconstrain(Numbers(values.data(), values.data() + values.size()), point);
    out = Eigen::Map<Eigen::VectorXd>(point.data(), point.size());
  }
};

}  // namespace fermiac
