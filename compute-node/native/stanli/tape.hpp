// Stan's autodiff needs a tape on the calling thread. stanli's BridgeStan interface lends one for the length of a call.
// Its fast mode's interface does not, and would crash on nutpie's thread at any function that uses the tape.
#pragma once
#include <functional>
#include <utility>

#include "library.hpp"

namespace fermiac {

/** Runs work inside a BridgeStan call: that of a program which only prints, from the callback for its printing. */
class BorrowedTape {
  static inline std::function<void()> waiting;
  const Stanli& api;
  void* const model;

  static void* construct(const Stanli& api) {
    const std::string manifest = api.translate("parameters { real x; } model { print(\"\"); target += x; }");
    return api.bs_model_construct(to_object({{"__stanli", manifest}}).c_str(), 0, nullptr);
  }

 public:
  explicit BorrowedTape(const Stanli& api) : api(api), model(construct(api)) {}
  BorrowedTape(const BorrowedTape&) = delete;
  ~BorrowedTape() { api.bs_model_destruct(model); }

  /** `work` must not print. */
  void run(std::function<void()> work) const {
    waiting = std::move(work);
    double point = 0, value, gradient;
    api.bs_log_density_gradient(model, true, true, &point, &value, &gradient, nullptr);
  }

  /** The print callback calls this first. False if the text is a real program's. */
  static bool run_waiting_work() {
    const auto work = std::exchange(waiting, nullptr);
    if (work) work();
    return bool(work);
  }
};

}  // namespace fermiac
