#pragma once
#include <unistd.h>

#include <charconv>
#include <chrono>
#include <cmath>
#include <locale>
#include <sstream>

namespace fermiac {

inline void write_all(int descriptor, const void* bytes, size_t size) {
  for (size_t done = 0; done < size;) {
    const ssize_t written = ::write(descriptor, static_cast<const char*>(bytes) + done, size - done);
    if (written < 0) std::_Exit(1);
    done += written;
  }
}

/** The shortest text that reads back as the same number, several times faster than printf's 17 digits. */
inline char* write_number(char (&text)[32], double value) {
  return std::to_chars(text, std::end(text), std::isnan(value) ? NAN : value).ptr;
}

/** Ten digits hold any of Stan's integers, in half the text. It is for numbers that no sampler reads back. */
inline char* write_rounded(char (&text)[32], double value) {
  return std::to_chars(text, std::end(text), std::isnan(value) ? NAN : value, std::chars_format::general, 10).ptr;
}

/** Makes every stream with 17 digits, as CmdStan's output is, use `write_number`. */
struct ExactNumbers final : std::num_put<char> {
  iter_type do_put(iter_type out, std::ios_base& stream, char fill, double value) const override {
    if (stream.precision() != 17) return std::num_put<char>::do_put(out, stream, fill, value);
    char text[32];
    return std::copy(text, write_number(text, value), out);
  }
};

/** Passes text on as it is flushed, with no more than a few progress lines a second. */
class Console final : public std::stringbuf {
  using Clock = std::chrono::steady_clock;
  Clock::time_point next_progress;

  int sync() override {
    const std::string text = str();
    str("");
    if (muted) return 0;
    if (text.rfind("Iteration:", 0) == 0) {
      if (Clock::now() < next_progress) return 0;
      next_progress = Clock::now() + std::chrono::milliseconds(200);
    }
    write_all(STDOUT_FILENO, text.data(), text.size());
    return 0;
  }

 public:
  bool muted = false;
};

}  // namespace fermiac
