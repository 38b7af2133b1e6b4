// A change of variables for non-centred effects. Where the data say much about a group, its z is squeezed as the scale
// grows, and no fixed metric fits that curve. So nutpie samples u, which is z standardised by its approximate mean and
// variance given the other parameters. A poor approximation costs only speed, since the density is exact.
//
// A group's effects are A z, with A = diag(tau) L. Their log likelihood is taken as h'(A z) - (A z)'K(A z) / 2. Then
//   R R' = I + A'K A,   w = R^-1 A'h,   z = R'^-1 (w + u).
#pragma once
#include <Eigen/Dense>

#include "find-effects.hpp"

namespace fermiac {

/** The gradient near one point, to first order. */
struct Expansion {
  Program& program;
  const Numbers centre, gradient = gradient_at(program, centre);
  /** The coordinates, such as fixed effects, on which h depends linearly. */
  const Places followed;
  std::vector<Numbers> followed_slopes;

  Expansion(Program& program, const Numbers& centre, const Places& followed)
      : program(program), centre(centre), followed(followed) {
    for (size_t place : followed) followed_slopes.push_back(slope_along(place));
  }

  /** A column of the Hessian. */
  Numbers slope_along(size_t place) const {
    constexpr double nudge = 1e-6;
    Numbers moved = centre;
    moved[place] += nudge;
    Numbers slope = gradient_at(program, moved);
    for (size_t i = 0; i < slope.size(); ++i) slope[i] = (slope[i] - gradient[i]) / nudge;
    return slope;
  }
};

/** The groups that share one A. `Coordinates` describes the methods. */
struct Effects {
  virtual ~Effects() = default;
  virtual double to_model(Numbers& point) = 0;
  virtual void from_model(Numbers& point) = 0;
  virtual void pull_back(double* gradient) = 0;
};

template <int size>
class EffectsOfSize final : public Effects {
  using Vector = Eigen::Matrix<double, size, 1>;
  using Matrix = Eigen::Matrix<double, size, size>;

  struct Group {
    Places places;
    Matrix K = Matrix::Zero();
    Vector h_at_centre = Vector::Zero();
    /** One for each followed coordinate. */
    std::vector<Vector> h_slopes;
    // At the latest point.
    Matrix R_inverse;
    Vector h, w, u;

    Vector read(const double* values) const {
      Vector own;
      for (int row = 0; row < size; ++row) own[row] = values[places[row]];
      return own;
    }
    void write(const Vector& own, double* values) const {
      for (int row = 0; row < size; ++row) values[places[row]] = own[row];
    }
  };

  const std::vector<Row> rows;
  const Places followed;
  Numbers followed_centre, followed_shift;
  std::vector<Group> groups;
  /** Below the diagonal: each partial correlation, and the derivative of its cell of A by its inverse tanh. */
  Matrix correlations, A_slopes, A = Matrix::Zero();

  /** NaN unless `rest` is positive definite. Eigen's own is made for large matrices. */
  static Matrix cholesky(Matrix rest) {
    Matrix factor = Matrix::Zero();
    for (int column = 0; column < size; ++column) {
      const double root = std::sqrt(rest(column, column));
      for (int row = column; row < size; ++row) factor(row, column) = rest(row, column) / root;
      rest -= factor.col(column) * factor.col(column).transpose();
    }
    return factor;
  }

  /** Builds A as Stan builds a `cholesky_factor_corr`, and then each group's R and w. It reads no z or u. */
  void condition_on(const Numbers& point) {
    for (int row = 0; row < size; ++row) {
      double rest = 1;
      for (size_t place : rows[row].scales) rest *= std::exp(point[place]);
      for (int column = 0; column < row; ++column) {
        const double value = point[rows[row].correlations[column]], sech = 1 / std::cosh(value);
        correlations(row, column) = std::tanh(value);
        A(row, column) = rest * correlations(row, column);
        A_slopes(row, column) = rest * sech * sech;
        rest *= sech;
      }
      A(row, row) = rest;
    }
    for (size_t i = 0; i < followed.size(); ++i) followed_shift[i] = point[followed[i]] - followed_centre[i];
    for (Group& group : groups) {
      group.h = group.h_at_centre;
      for (size_t i = 0; i < group.h_slopes.size(); ++i) group.h += group.h_slopes[i] * followed_shift[i];
      group.R_inverse = cholesky(Matrix::Identity() + A.transpose() * group.K * A).inverse();
      group.w = group.R_inverse * (A.transpose() * group.h);
    }
  }

  /**
   * K and h stay zero, so that u is z, unless the likelihood has a peak in the group's effects, and other groups hardly
   * move that peak. The steps of a random walk fail the second test, and would be sampled worse if standardised.
   */
  void approximate(Group& group, const Expansion& at) const {
    constexpr double least_curvature = 1e-3, most_coupling = 0.05;
    Matrix hessian;
    double coupling = 0;
    for (int row = 0; row < size; ++row) {
      const Numbers slope = at.slope_along(group.places[row]);
      hessian.col(row) = group.read(slope.data());
      for (const Group& other : groups) coupling += &other == &group ? 0 : other.read(slope.data()).squaredNorm();
    }
    if (!(coupling < most_coupling * hessian.squaredNorm())) return;
    Matrix curvature = -(hessian + hessian.transpose()) / 2 - Matrix::Identity();
    if (!(curvature.trace() > least_curvature)) return;
    // With fewer rows of data than effects, it is singular.
    curvature.diagonal() += least_curvature * (curvature.diagonal() + Vector::Ones());
    const Matrix from_z = A.inverse().transpose(), K = from_z * curvature * from_z.transpose();
    const Vector z = group.read(at.centre.data()), h = from_z * (group.read(at.gradient.data()) + z + curvature * z);
    if (!cholesky(K).allFinite() || !h.allFinite()) return;
    group.K = K;
    group.h_at_centre = h;
    for (const Numbers& slope : at.followed_slopes) {
      const Vector own = group.read(slope.data());
      group.h_slopes.push_back(own.allFinite() ? Vector(from_z * own) : Vector(Vector::Zero()));
    }
  }

 public:
  EffectsOfSize(const std::vector<Row>& rows, const std::vector<Places>& places, const Expansion& at)
      : rows(rows), followed(at.followed), followed_shift(followed.size()) {
    for (size_t place : followed) followed_centre.push_back(at.centre[place]);
    condition_on(at.centre);
    for (const Places& own : places) groups.push_back({own});
    for (Group& group : groups) approximate(group, at);
  }

  double to_model(Numbers& point) override {
    condition_on(point);
    double log_jacobian = 0;
    for (Group& group : groups) {
      group.u = group.read(point.data());
      group.write(group.R_inverse.transpose() * (group.w + group.u), point.data());
      log_jacobian += std::log(group.R_inverse.diagonal().prod());
    }
    return log_jacobian;
  }

  void from_model(Numbers& point) override {
    condition_on(point);
    for (Group& group : groups) {
      group.write(group.R_inverse.inverse().transpose() * group.read(point.data()) - group.w, point.data());
    }
  }

  /** `by_x` is the derivative of the log density, Jacobian included, by x. */
  void pull_back(double* gradient) override {
    Matrix by_A = Matrix::Zero();
    for (const Group& group : groups) {
      const Vector by_u = group.R_inverse * group.read(gradient), by_h = A * (group.R_inverse.transpose() * by_u);
      group.write(by_u, gradient);
      for (size_t i = 0; i < group.h_slopes.size(); ++i) gradient[followed[i]] += group.h_slopes[i].dot(by_h);
      // A Cholesky factor passes back the lower triangle of this, mirrored.
      Matrix inner = (group.w + group.u) * by_u.transpose() + by_u * group.w.transpose() + Matrix::Identity();
      for (int row = 0; row < size; ++row) {
        for (int column = 0; column < row; ++column) inner(column, row) = inner(row, column);
      }
      by_A += (group.h * by_u.transpose() - group.K * A * group.R_inverse.transpose() * inner) * group.R_inverse;
    }
    for (int row = 0; row < size; ++row) {
      double by_log_rest = by_A(row, row) * A(row, row);
      for (int column = row - 1; column >= 0; --column) {
        gradient[rows[row].correlations[column]] +=
            by_A(row, column) * A_slopes(row, column) - correlations(row, column) * by_log_rest;
        by_log_rest += by_A(row, column) * A(row, column);
      }
      for (size_t place : rows[row].scales) gradient[place] += by_log_rest;
    }
  }
};

template <int size = most_correlated>
std::unique_ptr<Effects> make_effects(const std::vector<Row>& rows, const std::vector<Places>& groups, const Expansion& at) {
  if constexpr (size > 1) {
    if (rows.size() < size) return make_effects<size - 1>(rows, groups, at);
  }
  return std::make_unique<EffectsOfSize<size>>(rows, groups, at);
}

}  // namespace fermiac
