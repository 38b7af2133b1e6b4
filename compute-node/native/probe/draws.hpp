#pragma once
#include <algorithm>
#include <unordered_map>

#include "../json.hpp"

namespace fermiac {

/** The rows of some Stan CSV files with the same columns. A row is read only when it is asked for. */
class Draws {
  std::vector<std::ifstream> files;
  std::vector<std::pair<size_t, std::streamoff>> starts;
  std::unordered_map<std::string, size_t> places;
  std::string line;
  std::vector<const char*> cells;
  std::pair<size_t, std::streamoff> position{0, -1};

 public:
  std::vector<size_t> rows_in_file;

  explicit Draws(const Names& paths) {
    for (const std::string& path : paths) {
      std::ifstream& file = files.emplace_back(path);
      const size_t before = starts.size();
      bool has_header = false;
      for (std::streamoff start = 0; std::getline(file, line); start += line.size() + 1) {
        if (line.empty() || line[0] == '#') continue;
        if (has_header) {
          starts.emplace_back(files.size() - 1, start);
        } else if (places.empty()) {
          std::istringstream header(line);
          size_t place = 0;
          for (std::string name; std::getline(header, name, ',');) places[name] = place++;
        }
        has_header = true;
      }
      rows_in_file.push_back(starts.size() - before);
    }
  }

  std::vector<size_t> locate(const Names& columns) const {
    std::vector<size_t> found;
    for (const std::string& column : columns) {
      const auto place = places.find(column);
      if (place == places.end()) throw std::invalid_argument("The draws have no parameter " + column + ".");
      found.push_back(place->second);
    }
    return found;
  }

  Numbers read(size_t row, const std::vector<size_t>& wanted) {
    const auto [file, start] = starts.at(row);
    // A seek throws the stream's buffer away.
    if (position != starts[row]) files[file].clear(), files[file].seekg(start);
    std::getline(files[file], line);
    position = {file, start + line.size() + 1};
    const size_t last = wanted.empty() ? 0 : *std::max_element(wanted.begin(), wanted.end());
    cells.assign(1, line.c_str());
    for (size_t comma = 0; cells.size() <= last; cells.push_back(&line[++comma])) {
      comma = line.find(',', comma);
      if (comma == std::string::npos) throw std::invalid_argument("A row of the draws is cut short.");
    }
    Numbers values;
    for (size_t place : wanted) values.push_back(std::strtod(cells[place], nullptr));
    return values;
  }
};

}  // namespace fermiac
