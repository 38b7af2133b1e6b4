// What the host tells the node: JSON objects on standard error, each between a record separator and a newline, as in
// RFC 7464. Any other text there comes from a library, and goes to the log. `host-events.ts` is the other end.
#pragma once
#include "json.hpp"
#include "output.hpp"

namespace fermiac {

inline std::string event(const Variables& fields) { return "\x1e" + to_object(fields) + "\n"; }

inline void report(const Variables& fields) {
  const std::string text = event(fields);
  write_all(STDERR_FILENO, text.data(), text.size());
}

/** `host-events.ts` lists the kinds. The message of `too_wide` is the number of columns. */
inline std::string failure_event(const char* kind, const std::string& message) {
  return event({{"failure", to_json(kind)}, {"message", to_json(message)}});
}

[[noreturn]] inline void exit_with(const std::string& last_event) {
  write_all(STDERR_FILENO, last_event.data(), last_event.size());
  std::_Exit(1);
}

[[noreturn]] inline void fail(const char* kind, const std::string& message) { exit_with(failure_event(kind, message)); }

/** Reports what is written to it, so that a program's own text can never pass for an event. */
class Log final : std::stringbuf, public std::ostream {
  int sync() override {
    if (!str().empty()) report({{"log", to_json(str())}});
    str("");
    return 0;
  }

 public:
  Log() : std::ostream(this) {}
};

}  // namespace fermiac
