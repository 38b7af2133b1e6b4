#pragma once
#include <unistd.h>

#include <charconv>
#include <cmath>
#include <cstdlib>
#include <iterator>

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

/**
 * Writes ten significant digits, for numbers that no sampler reads back. That is exact for Stan's integers, and half as
 * long.
 */
inline char* write_rounded(char (&text)[32], double value) {
  return std::to_chars(text, std::end(text), std::isnan(value) ? NAN : value, std::chars_format::general, 10).ptr;
}

}  // namespace fermiac
