// Evaluates a program at given points under many variants of its data. See `probe.ts` for the other end.
#pragma once
#include <optional>

#include "cases.hpp"
#include "draws.hpp"
#include "shortcut.hpp"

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
  /** By the names of the data that they take as parameters. An entry is null once it has failed. */
  std::map<std::string, std::unique_ptr<Shortcut>> shortcuts;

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

  const std::function<const Json&()> base_data = [this]() -> const Json& {
    return *(data ? data : data = parse(data_text));
  };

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

  Result evaluate_anew(const Json& query, const Json& change, unsigned most_points = -1) {
    const Variables replaced = replacements(change, base_data);
    return evaluate(replaced.empty() ? base_program() : *engine.construct(replaced), query, most_points);
  }

  /** Whether building a shortcut for the base data is quicker than the inverse transforms of the query's draws. */
  bool repays_building(const Json& query) {
    Program& real = base_program();
    return query["draws"].Size() * real.dimension() >= 15'000 + 20 * real.columns(Through::generated).size();
  }

  /** Evaluates a case with the query's shortcut, once that has matched the real program. Nothing if it cannot. */
  std::optional<Result> evaluate_by_shortcut(const Json& query, const Json& change) try {
    constexpr unsigned compared_points = 4;
    static const Json no_cells(rapidjson::kArrayType);
    if (!query.HasMember("shortcut")) return {};
    const Json &names = query["shortcut"]["variables"], &cells = change.HasMember("cells") ? change["cells"] : no_cells;
    // A match at the base data would not show that changed data takes effect.
    if (cells.Empty() != names.Empty()) return {};
    const std::string key = serialize(names);
    if (names.Empty() && !shortcuts.count(key) && !repays_building(query)) return {};
    const auto [entry, is_new] = shortcuts.try_emplace(key);
    auto& shortcut = entry->second;
    if (is_new) shortcut = std::make_unique<Shortcut>(engine, query["shortcut"], base_data);
    if (!shortcut || !shortcut->assign(cells)) return {};
    Result result = evaluate(*shortcut, query);
    if (!result.text.empty()) return {};
    if (shortcut->trusted) return result;
    const Result real = evaluate_anew(query, change, compared_points);
    const Numbers first(result.values.begin(), result.values.begin() + std::min(real.values.size(), result.values.size()));
    if ((shortcut->trusted = real.text.empty() && real.width == result.width && are_close(first, real.values, 1e-10))) {
      return result;
    }
    shortcut.reset();
    return {};
  } catch (const std::exception&) {
    return {};
  }

  Result answer(const Json& query, const Json& change) {
    try {
      if (query.HasMember("layout")) return layout();
      auto quick = evaluate_by_shortcut(query, change);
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
