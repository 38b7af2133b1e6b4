// Evaluates a program at given points under many variants of its data. See `probe.ts` for the other end.
#pragma once
#include <optional>

#include "cases.hpp"
#include "draws.hpp"
#include "lifted.hpp"
#include "unbounded.hpp"

namespace fermiac {

class Probe {
  Engine& engine;
  const std::string& data_text;
  const unsigned seed;
  /** Seeding costs more than most generated quantities, so it is skipped for a program that draws nothing. */
  const bool random;
  Draws draws;
  std::unique_ptr<Program> base;
  std::optional<rapidjson::Document> data;
  std::vector<size_t> parameter_places;
  std::vector<Numbers> parameter_rows;
  /** Lifted programs, by the names of their lifted variables. An entry is null once it has failed. */
  std::map<std::string, std::unique_ptr<Lifted>> shortcuts;
  /** The unbounded program: empty until it is built, and null once it has failed. */
  std::optional<std::unique_ptr<Unbounded>> unbounded;

  struct Result {
    Numbers values;
    size_t width = 0;
    std::string text;
  };

  /** Writes one reply: three 32-bit counts (bytes of text, numbers, numbers in a row), the numbers, then the text. */
  static void send(const Result& result) {
    const uint32_t counts[] = {uint32_t(result.text.size()), uint32_t(result.values.size()), uint32_t(result.width)};
    std::string frame(reinterpret_cast<const char*>(counts), sizeof counts);
    frame.append(reinterpret_cast<const char*>(result.values.data()), result.values.size() * sizeof(double));
    frame += result.text;
    write_all(replies, frame.data(), frame.size());
  }

  const Json& base_data() { return *(data ? data : data = parse(data_text)); }

  /** The places of the outputs in a row that goes on with the log density, its gradient and the point itself. */
  static std::vector<size_t> select(const Names& columns, size_t dimension, const Names& outputs) {
    std::vector<size_t> places;
    for (const std::string& output : outputs) {
      if (output == "lp__") places.push_back(columns.size());
      for (size_t i = 1; output == "gradient__" && i <= dimension; ++i) places.push_back(columns.size() + i);
      for (size_t i = 1; output == "unconstrained__" && i <= dimension; ++i) places.push_back(columns.size() + dimension + i);
      for (size_t i = 0; i < columns.size(); ++i) {
        if (variable_of(columns[i]) == output) places.push_back(i);
      }
    }
    return places;
  }

  void read_draws(Program& program, const Json& rows) {
    const auto places = draws.locate(program.columns(Through::parameters));
    if (!parameter_rows.empty() && places == parameter_places) return;
    std::vector<Numbers> read;
    for (const Json& row : rows.GetArray()) read.push_back(draws.read(row.GetUint(), places));
    parameter_places = places;
    parameter_rows = std::move(read);
  }

  Result evaluate(Program& program, const Json& query, unsigned most_points = -1) {
    const auto through = static_cast<Through>(query["through"].GetInt());
    const Names columns = program.columns(through);
    const size_t dimension = program.dimension();
    const auto places = select(columns, dimension, strings(query["outputs"]));
    const auto is_column = [&](size_t place) { return place < columns.size(); };
    const bool wants_columns = std::any_of(places.begin(), places.end(), is_column);
    const auto is_density = [&](size_t place) { return !is_column(place) && place <= columns.size() + dimension; };
    const bool wants_density = std::any_of(places.begin(), places.end(), is_density);
    const bool are_draws = query.HasMember("draws");
    const Json& points = query[are_draws ? "draws" : "unconstrained"];
    if (are_draws) read_draws(program, points);

    const unsigned count = std::min(points.Size(), most_points);
    Result result{Numbers(count * places.size(), NAN), places.size(), ""};
    Numbers point, row;
    for (unsigned i = 0; i < count; ++i) {
      try {
        if (are_draws) {
          program.unconstrain(parameter_rows[i], point);
        } else {
          point = numbers(points[i]);
          if (point.size() != dimension) throw std::invalid_argument("A point has the wrong length.");
        }
        if (random) program.seed(derive_seed(seed, are_draws ? points[i].GetUint() : i));
        if (wants_columns) program.constrain(point, through, row);
        row.resize(columns.size() + 1 + dimension);
        row.insert(row.end(), point.begin(), point.end());
        double* density = &row[columns.size()];
        if (wants_density) *density = program.log_density(point.data(), density + 1, true);
        for (size_t j = 0; j < places.size(); ++j) result.values[i * places.size() + j] = row[places[j]];
      } catch (const std::exception& error) {
        if (result.text.empty()) result.text = describe(error);
      }
    }
    return result;
  }

  /** An exception's message, which is never empty, since empty text means success. */
  static std::string describe(const std::exception& error) { return *error.what() ? error.what() : "Exception"; }

  Program& base_program() { return *(base ? base : base = engine.construct({})); }

  /** The columns as text. The numbers are the dimension, then the count of draws in each file. */
  Result layout() {
    Result result;
    for (const std::string& column : base_program().columns(Through::generated)) result.text += column + ",";
    result.values.assign(draws.rows_in_file.begin(), draws.rows_in_file.end());
    result.values.insert(result.values.begin(), base_program().dimension());
    result.width = result.values.size();
    return result;
  }

  static Result append_csv(const Json& query, Result result) {
    std::string text = query["heading"].GetString();
    char number[32];
    for (size_t i = 0; i < result.values.size(); ++i) {
      text.append(number, write_rounded(number, result.values[i]));
      text += (i + 1) % result.width ? ',' : '\n';
    }
    if (!(std::ofstream(query["csv"].GetString(), std::ios::app) << text << std::flush)) fail("disk_full", "");
    result.values.clear();
    return result;
  }

  Result evaluate_anew(const Json& query, const Json& change) {
    const Variables replaced = replacements(change, [this]() -> const Json& { return base_data(); });
    return evaluate(replaced.empty() ? base_program() : *engine.construct(replaced), query);
  }

  static bool agree(const Result& a, const Result& b) {
    return b.text.empty() && are_close(a.values, b.values, 1e-10);
  }

  /** Evaluates a case with a lifted program, once that has matched the real one. Nothing if the real one must do it. */
  std::optional<Result> evaluate_lifted(const Json& query, const Json& change) try {
    if (!query.HasMember("lifted") || !change.HasMember("cells") || change["cells"].Empty()) return {};
    const auto [entry, is_new] = shortcuts.try_emplace(serialize(query["lifted"]["variables"]));
    auto& lifted = entry->second;
    if (is_new) lifted = std::make_unique<Lifted>(engine, query["lifted"], base_data());
    if (!lifted || !lifted->assign(change["cells"])) return {};
    Result result = evaluate(*lifted, query);
    if (!result.text.empty()) return {};
    if (lifted->trusted || (lifted->trusted = agree(result, evaluate_anew(query, change)))) return result;
    lifted.reset();
    return {};
  } catch (const std::exception&) {
    return {};
  }

  /**
   * As `evaluate_lifted`, with the unbounded program. That is built only if building is quicker than the inverse
   * transforms.
   */
  std::optional<Result> evaluate_unbounded(const Json& query, const Json& change) try {
    if (!query.HasMember("unbounded") || !change.ObjectEmpty()) return {};
    Program& real = base_program();
    const size_t building = 15'000 + 20 * real.columns(Through::generated).size();
    if (!unbounded && query["draws"].Size() * real.dimension() < building) return {};
    if (!unbounded) unbounded.emplace() = std::make_unique<Unbounded>(engine, query["unbounded"]);
    auto& quick = *unbounded;
    if (quick && !quick->trusted && !(quick->trusted = agree(evaluate(*quick, query, 3), evaluate(real, query, 3)))) {
      quick.reset();
    }
    if (!quick) return {};
    Result result = evaluate(*quick, query);
    return result.text.empty() ? std::optional(std::move(result)) : std::nullopt;
  } catch (const std::exception&) {
    unbounded.emplace();
    return {};
  }

  Result answer(const Json& query, const Json& change) {
    try {
      if (query.HasMember("layout")) return layout();
      if (auto quick = evaluate_lifted(query, change)) return *quick;
      auto quick = evaluate_unbounded(query, change);
      Result result = quick ? std::move(*quick) : evaluate_anew(query, change);
      return query.HasMember("csv") ? append_csv(query, std::move(result)) : result;
    } catch (const std::exception& error) {
      return {{}, 0, describe(error)};
    }
  }

 public:
  static inline int replies;

  Probe(Engine& engine, const std::string& data_text, unsigned seed, const Json& request)
      : engine(engine),
        data_text(data_text),
        seed(seed),
        random(request["random"].GetBool()),
        draws(strings(request["draws"])) {}

  /** Each line of input is a query, answered with one frame for each of its cases. */
  void serve() {
    for (std::string line; std::getline(std::cin, line);) {
      const auto query = parse(line);
      parameter_rows.clear();
      for (const Json& change : query["cases"].GetArray()) send(answer(query, change));
    }
  }
};

}  // namespace fermiac
