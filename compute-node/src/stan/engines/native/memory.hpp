#pragma once
#include <fcntl.h>
#include <signal.h>
#include <sys/time.h>

#include <cstdlib>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "output.hpp"

namespace fermiac {

/** stanli unrolls loops, at kilobytes for each turn. While one of these lives, too much memory ends the process. */
class MemoryCeiling {
  static constexpr long most_bytes = 256L << 20;

  /** Safe in a signal handler. Without /proc, the node's own limit is the only one. */
  static void check(int) {
    char text[128] = "";
    const int file = open("/proc/self/statm", O_RDONLY);
    if (file < 0) return;
    read(file, text, sizeof text - 1);
    close(file);
    char* rest;
    std::strtol(text, &rest, 10);
    const long resident = std::strtol(rest, &rest, 10), shared = std::strtol(rest, &rest, 10);
    if ((resident - shared) * getpagesize() <= most_bytes) return;
    const char message[] = "\nthe model is too large to interpret\n";
    write_all(STDERR_FILENO, message, sizeof message - 1);
    std::_Exit(1);
  }

  static void repeat_every(int microseconds) {
    const itimerval timer{{0, microseconds}, {0, microseconds}};
    setitimer(ITIMER_PROF, &timer, nullptr);
  }

 public:
  MemoryCeiling() {
    signal(SIGPROF, check);
    repeat_every(10'000);
  }
  ~MemoryCeiling() { repeat_every(0); }
};

/** Reading the data and building the model take several times the memory that sampling does. */
inline void return_free_memory() {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

}  // namespace fermiac
