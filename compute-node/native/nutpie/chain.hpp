// One chain as nutpie sees it: a density to evaluate, and somewhere to put each draw.
#pragma once
#include "../sampler/callbacks.hpp"
#include "../sampler/fit.hpp"

namespace fermiac {

class Chain {
  /** Trajectory lengths are judged only after `settling` iterations of warm-up, in batches of `judged_together`. */
  static constexpr size_t settling = 150, judged_together = 50;

  Program& program;
  Numbers start;
  const size_t warmup, thin;
  const double most_steps;
  /** nutpie takes no starting point, so its coordinates are shifted to put its own random one at ours. */
  Numbers origin, point;
  size_t iteration = 0, steps = 0, next_logged = 0;
  Progress progress;
  const std::chrono::steady_clock::time_point began = std::chrono::steady_clock::now();

  void move_to(const double* position) {
    if (origin.empty()) origin.assign(position, position + start.size());
    for (size_t i = 0; i < start.size(); ++i) point[i] = start[i] + (position[i] - origin[i]);
  }

  void report_progress() {
    progress();
    if (iteration < next_logged) return;
    next_logged = std::max(iteration + 200, iteration * 5 / 4);
    const char* phase = iteration < warmup ? " (Warmup)\n" : " (Sampling)\n";
    report({{"log", to_json("Iteration: " + std::to_string(iteration + 1) + phase)}});
  }

 public:
  /** The kept draws, on the sampler's scale. */
  std::vector<Numbers> draws;
  double warmup_seconds = 0;
  bool reports_progress = true;

  /** It ends the process as `stuck` if warm-up settles on more than `most_steps` for each iteration. */
  Chain(Program& program, const Numbers& start, size_t warmup, size_t thin, double most_steps)
      : program(program), start(start), warmup(warmup), thin(thin), most_steps(most_steps), point(start) {}

  size_t dimension() const { return start.size(); }
  double seconds() const { return std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count(); }

  const Numbers& last_point() const { return point; }

  /** Called when nutpie makes a new sampler, which starts from the last draw of the one before. */
  void begin_sampler() {
    start = point;
    origin.clear();
  }

  /** False if the point is rejected. Any other failure ends the process, since nutpie would take it for a rejection. */
  bool log_density(const double* position, double& value, double* gradient) try {
    move_to(position);
    ++steps;
    value = program.log_density(point.data(), gradient, true);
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
    if (iteration >= warmup && (iteration - warmup) % thin == 0) draws.push_back(point);
    if (iteration < warmup) warmup_seconds = seconds();
    if (reports_progress) report_progress();
    if (++iteration % judged_together != 0) return;
    const bool is_judged = iteration > settling && iteration <= warmup;
    if (std::exchange(steps, 0) > most_steps * judged_together && is_judged) fail("stuck", "");
  }
};

}  // namespace fermiac
