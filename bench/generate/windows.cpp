// Windows events as evtx_dump writes them, drawn from the tables in windows-*.txt.

#include <algorithm>
#include <span>
#include <utility>

#include "stream.h"

namespace weir::bench {
namespace {

std::vector<std::string> columns_of(std::string_view row) {
  constexpr std::string_view kSeparator = " ;; ";
  std::vector<std::string> columns;
  for (auto end = row.find(kSeparator); end != std::string_view::npos; end = row.find(kSeparator)) {
    columns.emplace_back(row.substr(0, end));
    row.remove_prefix(end + kSeparator.size());
  }
  columns.emplace_back(row);
  return columns;
}

std::string json_text(std::string_view text) {
  std::string json = "\"";
  for (const char byte : text) {
    if (byte == '\\' || byte == '"') json += '\\';
    json += byte == '\n' ? std::string_view("\\r\\n") : std::string_view(&byte, 1);
  }
  return json + '"';
}

/// windows-office.txt explains the notation.
class WindowsTables {
 public:
  using Row = std::vector<std::string>;

  explicit WindowsTables(Stream& stream) : stream_(stream) {}

  /// A table replaces an earlier one of its name.
  void read(const std::string& name) {
    std::ifstream file(std::filesystem::path(WEIR_BENCH_TABLES) / name);
    if (!file) throw std::runtime_error("cannot read " + name);
    Table* table = nullptr;
    for (std::string line; std::getline(file, line);) {
      if (line.empty() || line[0] == '#') continue;
      if (line[0] == '[') {
        table = &(tables_[line.substr(1, line.size() - 2)] = {});
      } else if (table == nullptr) {
        throw std::runtime_error(name + " has a row before its first table");
      } else if (line[0] == ' ') {
        table->rows.back().back() += line.substr(line.find_first_not_of(' ') - 1);
      } else {
        const std::size_t space = line.find(' ');
        table->draws.insert(table->draws.end(), std::stoul(line.substr(0, space)), table->rows.size());
        table->rows.push_back({line.substr(space + 1)});
      }
    }
    for (auto& [table_name, one] : tables_) {
      for (Row& row : one.rows) row = row.size() == 1 ? columns_of(row[0]) : row;
    }
  }

  /// The row that holds throughout the present event.
  const Row& row(const std::string& name) {
    Table& table = tables_.at(name);
    if (std::exchange(table.event, stream_.id()) != stream_.id()) {
      table.chosen = stream_.pick(table.draws);
      table.expanded.clear();
    }
    return table.rows[table.chosen];
  }

  std::string expand(std::string_view text) {
    std::string result;
    for (auto open = text.find('<'); open != std::string_view::npos; open = text.find('<')) {
      const std::size_t close = text.find('>', open);
      result.append(text.substr(0, open)).append(draw(std::string(text.substr(open + 1, close - open - 1))));
      text.remove_prefix(close + 1);
    }
    return result.append(text);
  }

 private:
  struct Table {
    std::vector<Row> rows;
    std::vector<std::size_t> draws;  ///< The index of each row, as many times as its weight.
    Integer event = -1;
    std::size_t chosen = 0;
    std::map<Integer, std::string> expanded;  ///< The chosen row's columns, as far as they were used.
  };

  std::string draw(const std::string& what) {
    if (what == "nl") return "\n";
    if (what == "now") return rfc3339(stream_.now()).replace(11, 1, " ").substr(1, 23);
    const std::size_t mark = what.find_first_of(":.");
    if (mark == std::string::npos) {
      const Table& table = tables_.at(what);
      return expand(table.rows[stream_.pick(table.draws)][0]);
    }
    const std::string name = what.substr(0, mark);
    const Integer number = std::stoll(what.substr(mark + 1));
    if (what[mark] == '.') {
      const std::string& column = row(name).at(number);
      const auto [entry, is_new] = tables_.at(name).expanded.try_emplace(number);
      if (is_new) entry->second = expand(column);
      return entry->second;
    }
    if (name == "n") return std::to_string(stream_.below(number));
    const std::string_view digits = row(name)[0];
    std::string text(number, ' ');
    std::ranges::generate(text, [&] { return stream_.pick(digits); });
    return text;
  }

  Stream& stream_;
  std::map<std::string, Table> tables_;
};

void write_windows_events(Stream& stream, WindowsTables& tables) {
  constexpr double kShareOfAttacks = 0.002;
  while (stream.next()) {
    const bool is_attack = stream.chance(kShareOfAttacks);
    const WindowsTables::Row& event = tables.row(tables.row(is_attack ? "attack-mix" : "mix")[0]);
    const WindowsTables::Row& log = tables.row(event[0]);
    std::string data;
    for (const std::string& field : std::span(event).subspan(2)) {
      const std::size_t mark = field.find_first_of("=#");
      const std::string value = tables.expand(std::string_view(field).substr(mark + 1));
      data += fmt::format(R"({}"{}":{})", data.empty() ? "" : ",", field.substr(0, mark),
                          field[mark] == '#' ? value : json_text(value));
    }
    // The microseconds tell apart the events of one millisecond.
    const std::string time =
        rfc3339(stream.now()).insert(24, fmt::format("{:03}", stream.id_in_millisecond()));
    const Integer process = stream.below(4000);
    const Integer thread = stream.below(9000);
    stream.file("input.jsonl") << fmt::format(
        R"({{"Event":{{"#attributes":{{"xmlns":"http://schemas.microsoft.com/win/2004/08/events/event"}},)"
        R"("System":{{"Provider":{{"#attributes":{{"Name":"{0}","Guid":"{1}"}}}},"EventID":{2},"Version":2,)"
        R"("Level":4,"Task":{2},"Opcode":0,"Keywords":"0x8000000000000000","TimeCreated":{{"#attributes":)"
        R"({{"SystemTime":{3}}}}},"EventRecordID":{4},"Correlation":null,"Execution":{{"#attributes":)"
        R"({{"ProcessID":{5},"ThreadID":{6}}}}},"Channel":"{7}","Computer":"{8}","Security":{{"#attributes":)"
        R"({{"UserID":"S-1-5-18"}}}}}},"EventData":{{{9}}}}}}})"
        "\n",
        log[0], log[1], event[1], time, stream.id(), process, thread, log[2], tables.expand("<host>"), data);
    if (is_attack) stream.file("attacks.txt") << time << '\n';
  }
}

}  // namespace

void windows_office(Stream& stream) {
  WindowsTables tables(stream);
  tables.read("windows-office.txt");
  write_windows_events(stream, tables);
}

void windows_servers(Stream& stream) {
  WindowsTables tables(stream);
  tables.read("windows-office.txt");
  tables.read("windows-servers.txt");
  stream.reseed(2);
  write_windows_events(stream, tables);
}

}  // namespace weir::bench
