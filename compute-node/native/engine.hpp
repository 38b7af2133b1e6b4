#pragma once
#include <dlfcn.h>
#include <stan/io/json/json_data.hpp>

#include <algorithm>
#include <cmath>
#include <memory>

#include "events.hpp"

namespace fermiac {

/** One program and its base data. */
struct Engine {
  virtual ~Engine() = default;
  virtual std::unique_ptr<Program> construct(const Variables& replaced) = 0;
  /**
   * Loads a rewritten program on the same data. Its failures throw, and never end the process. Null unless the engine
   * is an interpreter.
   */
  virtual std::unique_ptr<Engine> variant(const Json& source) { return nullptr; }
};

inline void* open_library(const char* path) {
  void* library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
  if (!library) throw std::runtime_error(dlerror());
  return library;
}

inline stan::json::json_data read_context(const std::string& text) {
  std::istringstream stream(text);
  return stan::json::json_data(stream);
}

/** The seed of the random numbers for one draw or chain. Runs with neighbouring seeds share no streams. */
inline unsigned derive_seed(unsigned seed, unsigned index) {
  uint64_t mixed = (uint64_t{seed} << 32 | index) + 0x9e3779b97f4a7c15;
  mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
  mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
  return (mixed ^ mixed >> 31) >> 32;
}

inline bool are_close(const Numbers& a, const Numbers& b, double tolerance) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(), [=](double x, double y) {
    return x == y || (std::isnan(x) && std::isnan(y)) || fabs(x - y) <= tolerance * (1 + std::min(fabs(x), fabs(y)));
  });
}

inline std::string variable_of(const std::string& column) { return column.substr(0, column.find_first_of(".:")); }

}  // namespace fermiac
