// One chain as nutpie sees it: a density to evaluate, and somewhere to put each draw.
#pragma once
#include "../sampler/callbacks.hpp"
#include "../sampler/fit.hpp"
#include "coordinates.hpp"

namespace fermiac {

class Chain {
  /** Trajectory lengths are judged only after `settling` iterations of warm-up, in batches of `judged_together`. */
  static constexpr size_t settling = 150, judged_together = 50;

  Program& program;
  const size_t thin;
  const double most_steps;
  Coordinates coordinates;
  /** nutpie takes no starting point, so its position is shifted to put its own random one, `origin`, at `start`. */
  Numbers start, origin;
  /** The latest position, and the mean over the second half of the latest warm-up, in the model's coordinates. */
  Numbers point, centre;
  double log_jacobian = 0;
  /** `iteration` and `warmup` count from the chain's first sampler. */
  size_t iteration = 0, warmup = 0, averaged = 0, steps = 0, next_logged = 0;
  Progress progress;
  const std::chrono::steady_clock::time_point began = std::chrono::steady_clock::now();

  void move_to(const double* position) {
    if (origin.empty()) origin.assign(position, position + start.size());
    for (size_t i = 0; i < start.size(); ++i) point[i] = start[i] + (position[i] - origin[i]);
    log_jacobian = coordinates.to_model(point);
  }

  void report_progress() {
    progress();
    if (iteration < next_logged) return;
    next_logged = std::max(iteration + 200, iteration * 5 / 4);
    const char* phase = iteration < warmup ? " (Warmup)\n" : " (Sampling)\n";
    report({{"log", to_json("Iteration: " + std::to_string(iteration + 1) + phase)}});
  }

 public:
  /** The kept draws, in the model's coordinates, and by how much nutpie's log density exceeds the model's at each. */
  std::vector<Numbers> draws;
  Numbers log_jacobians;
  double warmup_seconds = 0;
  bool reports_progress = true;

  /** It ends the process as `stuck` if warm-up settles on more than `most_steps` for each iteration. */
  Chain(Program& program, const Numbers& start, size_t thin, double most_steps, EffectLayout layout = {})
      : program(program), thin(thin), most_steps(most_steps), coordinates(program, std::move(layout)), point(start) {}

  size_t dimension() const { return point.size(); }
  size_t family_count() const { return coordinates.family_count(); }
  double seconds() const { return std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count(); }

  const Numbers& last_point() const { return point; }

  /** Called when nutpie makes a new sampler, which starts from the last draw of the one before. */
  void begin_sampler(size_t own_warmup) {
    if (averaged > 0 && family_count() > 0) coordinates.standardise_at(centre);
    start = coordinates.from_model(point);
    origin.clear();
    centre.assign(dimension(), 0);
    warmup = iteration + own_warmup;
    averaged = own_warmup / 2;
  }

  /** False if the point is rejected. Any other failure ends the process, since nutpie would take it for a rejection. */
  bool log_density(const double* position, double& value, double* gradient) try {
    move_to(position);
    ++steps;
    value = program.log_density(point.data(), gradient, true) + log_jacobian;
    coordinates.pull_back(gradient);
    // nutpie takes its first scales from the gradient at the start, and would start elsewhere if any part were zero.
    if (iteration == 0 && point == start) std::replace(gradient, gradient + dimension(), 0.0, 1.0);
    return true;
  } catch (const std::domain_error&) {
    return false;
  } catch (const std::exception& error) {
    fail("stopped", error.what());
  }

  void add_draw(const double* position) {
    move_to(position);
    if (iteration >= warmup && (iteration - warmup) % thin == 0) draws.push_back(point), log_jacobians.push_back(log_jacobian);
    if (iteration < warmup && iteration + averaged >= warmup) {
      for (size_t i = 0; i < dimension(); ++i) centre[i] += point[i] / averaged;
    }
    if (iteration < warmup) warmup_seconds = seconds();
    if (reports_progress) report_progress();
    if (++iteration % judged_together != 0) return;
    const bool is_judged = iteration > settling && iteration <= warmup;
    if (std::exchange(steps, 0) > most_steps * judged_together && is_judged) fail("stuck", "");
  }
};

}  // namespace fermiac
