// Where Stan's algorithms send their draws, messages and progress.
#pragma once
#include <stan/callbacks/interrupt.hpp>
#include <stan/callbacks/logger.hpp>
#include <stan/callbacks/writer.hpp>
#include <stan/version.hpp>

#include <chrono>
#include <utility>

#include "../events.hpp"

namespace fermiac {

template <typename Values>
std::string comma_separated(const Values& values) {
  std::string line;
  char text[32];
  for (size_t i = 0; i < size_t(values.size()); ++i) {
    if (i > 0) line += ',';
    line.append(text, write_number(text, values.data()[i]));
  }
  return line;
}

/** Stan CSV, with as many digits as read back exactly. */
class CsvWriter final : public stan::callbacks::writer {
  std::ofstream file{"out/draws.csv"};

  template <typename Values>
  void write_row(const Values& values) {
    if (!(file << comma_separated(values) << '\n')) fail("disk_full", "");
    ++rows;
  }

 public:
  size_t rows = 0;

  void operator()(const Names& names) override {
    for (size_t i = 0; i < names.size(); ++i) file << names[i] << (i + 1 < names.size() ? ',' : '\n');
    file.flush();
  }
  void operator()(const Numbers& values) override { write_row(values); }
  void operator()(const Eigen::VectorXd& values) override { write_row(values); }
  void operator()(const Eigen::RowVectorXd& values) override { write_row(values); }
  void operator()() override { file << "# \n"; }
  void operator()(const std::string& comment) override { file << "# " << comment << '\n'; }
  bool is_valid() const noexcept override { return true; }

  void write_heading(const Json& settings) {
    file << "# stan_version_major = " << stan::MAJOR_VERSION << "\n# stan_version_minor = " << stan::MINOR_VERSION
         << "\n# stan_version_patch = " << stan::PATCH_VERSION << '\n';
    for (const auto& [name, value] : settings.GetObject()) {
      file << "# " << name.GetString() << " = " << (value.IsString() ? value.GetString() : serialize(value)) << '\n';
    }
  }

  void close() {
    if (!file.flush()) fail("disk_full", "");
  }
};

/** Keeps the last row that it is given. */
struct LastRow final : stan::callbacks::writer {
  Numbers values;
  void operator()(const Numbers& row) override { values = row; }
};

/** Stan writes its starting point to this, once it has found one. */
struct StartWriter final : stan::callbacks::writer {
  bool& has_started;
  explicit StartWriter(bool& has_started) : has_started(has_started) {}
  void operator()(const Numbers&) override { has_started = true; }
};

class Logger final : public stan::callbacks::logger {
  std::ostream& log;
  std::string errors[2];

 public:
  explicit Logger(std::ostream& log) : log(log) {}

  void info(const std::string& message) override { log << message << std::endl; }
  void warn(const std::string& message) override {
    info(message);
    report({{"warning", to_json(message)}});
  }
  void error(const std::string& message) override {
    info(message);
    errors[0] = std::exchange(errors[1], message);
  }
  void info(const std::stringstream& message) override { info(message.str()); }
  void warn(const std::stringstream& message) override { warn(message.str()); }
  void error(const std::stringstream& message) override { error(message.str()); }

  /** Stan reports a failure as a heading and then its cause. */
  std::string last_error() const { return errors[0] + " " + errors[1]; }
};

/** Reports progress a few times a second. Stan calls it before each iteration. */
class Progress final : public stan::callbacks::interrupt {
  using Clock = std::chrono::steady_clock;
  Clock::time_point next_report;

 public:
  size_t iteration = 0;

  void operator()() override {
    ++iteration;
    if (Clock::now() < next_report) return;
    next_report = Clock::now() + std::chrono::milliseconds(200);
    report({{"iteration", std::to_string(iteration)}});
  }
};

}  // namespace fermiac
