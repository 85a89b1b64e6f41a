#include "io/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_color_sinks.h>

#include <algorithm>

#include "core/json.h"
#include "io/printable.h"
#include "io/wall_clock.h"

namespace weir {
namespace {

constexpr Duration kLogInterval = 10 * kSecond;
constexpr int kLogBurst = 5;

LogFormat log_format = LogFormat::text;

spdlog::logger make_logger(const char* pattern) {
  spdlog::logger logger("weir", std::make_shared<spdlog::sinks::stderr_color_sink_mt>());
  logger.set_pattern(pattern, spdlog::pattern_time_type::utc);
  return logger;
}

void write_json_log(spdlog::level::level_enum level, std::string_view message) {
  static spdlog::logger logger = make_logger(R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l","message":%v})");
  std::string text;
  write_json_text(message, text);
  logger.log(level, spdlog::string_view_t(text));
}

void write_log(spdlog::level::level_enum level, std::string_view message) {
  if (log_format == LogFormat::json) return write_json_log(level, message);
  static spdlog::logger logger = make_logger("%Y-%m-%dT%H:%M:%S.%eZ %^%l%$ %v");
  const std::string line = printable(message);
  logger.log(level, spdlog::string_view_t(line));
}

}  // namespace

void set_log_format(LogFormat format) { log_format = format; }

void log_info(std::string_view message) { write_log(spdlog::level::info, message); }
void log_warning(std::string_view message) { write_log(spdlog::level::warn, message); }
void log_error(std::string_view message) { write_log(spdlog::level::err, message); }

bool LimitedLog::admit() {
  const Time now = steady_time();
  const Time paid_until = std::max(paid_until_, now) + kLogInterval;
  if (paid_until > now + kLogBurst * kLogInterval) {
    ++left_out_;
    return false;
  }
  paid_until_ = paid_until;
  return true;
}

void LimitedLog::write(std::string message) {
  if (left_out_ > 0) message += fmt::format(" ({} more like this were not logged)", left_out_);
  left_out_ = 0;
  log_warning(message);
}

}  // namespace weir
