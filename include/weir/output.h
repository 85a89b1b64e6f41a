#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "weir/time.h"

namespace weir {

struct Record {
  std::size_t offset = 0;  ///< Where its line starts in Records::text.
  std::size_t size = 0;    ///< With the newline.
  std::uint32_t rule = 0;  ///< Index into Rules::names().
  /// The sinks named by `to`, or none for all. Lives as long as the Rules.
  const std::vector<std::string>* to = nullptr;
  /// With EngineOptions::report_ceased, of a state rule: the same for all records of one match, `cleared`
  /// ones too, in any run. Else 0.
  std::uint64_t match = 0;
  bool cleared = false;
};

/// A state rule's match that had fired has ceased to hold, whether or not the rule has a `clear`.
struct Ceased {
  std::uint32_t rule = 0;
  std::uint64_t match = 0;
  std::size_t records_before = 0;  ///< Its place among Records::records.
};

/// Records in the order of the procedure.
struct Records {
  std::string text;  ///< JSON lines.
  std::vector<Record> records;
  std::vector<Ceased> ceased;  ///< With EngineOptions::report_ceased. There may then be no records.
  /// The wall time at which the input, or the tick, that released them was handed in.
  Time read_at = 0;
};

enum class RejectReason : std::uint8_t {
  invalid_json,
  not_an_object,
  too_long,
  too_deep,
  missing_time,
  unreadable_time,
  future_time,
  null_key,
  late,
};
inline constexpr std::size_t kRejectReasons = static_cast<std::size_t>(RejectReason::late) + 1;

/// The enumerator's name.
std::string_view to_string(RejectReason reason);

/// Input that could not be used, or not by every rule.
struct Reject {
  std::string source;      ///< SenderOptions::source.
  std::string sender;      ///< SenderOptions::name.
  std::uint64_t line = 0;  ///< From 1, among all that its sender has sent.
  RejectReason reason = RejectReason::invalid_json;
  std::string cause;  ///< For people.
  std::string text;   ///< The line, or the start of one that is too long. Any bytes.
};

struct Reload;  // In weir/engine.h.

/// Receives what an engine produces. Calls come from worker threads, one at a time and in order. A call
/// that blocks holds the engine back. One that throws stops it: Engine::flush and finish rethrow.
class Output {
 public:
  virtual ~Output() = default;
  virtual void records(Records records) = 0;
  virtual void reject(const Reject& reject) = 0;
  /// A cascade of these rules went past EngineOptions::cascade, and its pending firings were dropped.
  virtual void runaway(const std::vector<std::string>& rules) = 0;
  /// From here on, Record::rule is an index into the new rules.
  virtual void reloaded(const Reload& /*reload*/) {}
};

}  // namespace weir
