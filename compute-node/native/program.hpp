// What the host needs of a Stan program with its data, whichever engine evaluates it.
// No Eigen object crosses this interface, so a model may be built with wider vector instructions than CmdStan was.
#pragma once
#include <stan/io/var_context.hpp>

#include <ostream>
#include <string>
#include <vector>

namespace fermiac {

using Names = std::vector<std::string>;
using Numbers = std::vector<double>;
using Shapes = std::vector<std::vector<size_t>>;

/** The last block whose variables are wanted. */
enum class Through { parameters, transformed, generated };

/** As everywhere in Stan, std::domain_error rejects a point and any other exception ends the fit. */
struct Program {
  virtual ~Program() = default;
  virtual size_t dimension() = 0;
  virtual Names columns(Through through) = 0;
  virtual void parameter_shapes(Names& names, Shapes& shapes) = 0;
  virtual double log_density(const double* point, double* gradient, bool jacobian) = 0;
  /** Restarts the generator of the generated quantities, which is not the sampler's. */
  virtual void seed(unsigned seed) = 0;
  virtual void constrain(Numbers& point, Through through, Numbers& row) = 0;
  virtual void unconstrain(const Numbers& parameters, Numbers& point) = 0;
  virtual void unconstrain(const stan::io::var_context& parameters, Numbers& point) = 0;
};

/** The one symbol of a compiled model. `locations` has the source position of each statement, and outlives it. */
using Construct = Program* (*)(stan::io::var_context& data, unsigned seed, std::ostream* prints,
                               const char* const* locations);

}  // namespace fermiac
