#pragma once
#include <fcntl.h>
#include <signal.h>
#include <sys/time.h>

#include <cstdlib>

#include "../events.hpp"

namespace fermiac {

/**
 * While one of these lives, too much memory or time ends the process. stanli unrolls loops, at kilobytes for each turn,
 * and tries the outputs at made-up points, where a loop that draws until it succeeds may never end.
 */
class LoadingLimits {
  static constexpr int tick_microseconds = 10'000, most_ticks = 500;
  static inline volatile sig_atomic_t ticks;
  static inline long most_bytes;
  // A signal handler may not allocate, so these are made beforehand.
  static inline const std::string too_slow = failure_event("stopped", "the model takes too long to load");
  static inline const std::string too_large = failure_event("stopped", "the model is too large to interpret");

  /** Safe in a signal handler. Without /proc, the node's own limit on memory is the only one. */
  static void check(int) {
    if ((ticks = ticks + 1) > most_ticks) exit_with(too_slow);
    char text[128] = "";
    const int file = open("/proc/self/statm", O_RDONLY);
    if (file < 0) return;
    read(file, text, sizeof text - 1);
    close(file);
    char* rest;
    std::strtol(text, &rest, 10);
    const long resident = std::strtol(rest, &rest, 10), shared = std::strtol(rest, &rest, 10);
    if ((resident - shared) * getpagesize() > most_bytes) exit_with(too_large);
  }

  static void repeat_every(int microseconds) {
    const itimerval timer{{0, microseconds}, {0, microseconds}};
    setitimer(ITIMER_PROF, &timer, nullptr);
  }

 public:
  /** A sampler may hold 300 MB beyond its data, whose copies take up to ten times the size of its text. */
  explicit LoadingLimits(size_t data_bytes) {
    most_bytes = (300L << 20) + 10 * data_bytes;
    ticks = 0;
    signal(SIGPROF, check);
    repeat_every(tick_microseconds);
  }
  ~LoadingLimits() { repeat_every(0); }
};

}  // namespace fermiac
