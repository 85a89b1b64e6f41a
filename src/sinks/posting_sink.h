#pragma once

#include <span>

#include "sinks/http_client.h"

namespace weir {

/// A sink that posts records in batches. It halves a batch that is refused until it has the record to blame.
class PostingSink : public Sink {
 public:
  static constexpr std::size_t kMaxBatch = 10'000;
  /// Of records in a request, unless it has only one.
  static constexpr std::size_t kMaxRequestBytes = std::size_t{1} << 20;

  std::size_t write(std::string_view lines) final;
  std::size_t records_wanted() const final { return batch_; }

 protected:
  PostingSink(const HttpTarget& target, std::size_t batch) : client_(target), batch_(batch), limit_(batch) {}

  /// Writes the body for the first of these lines, at least one, and gives their number. Nothing is posted
  /// for an empty body.
  virtual std::size_t compose(std::span<const std::string_view> lines, std::string& body) = 0;
  /// The last that `compose` wrote has been taken.
  virtual void delivered() {}
  /// The one line that `compose` last wrote will never be taken.
  virtual void refused() {}

  HttpClient client_;

 private:
  std::size_t batch_;
  std::size_t limit_;  ///< Below `batch_` after a refusal.
};

/// For `compose`: the record as a map. If it cannot be read, throws RecordRefused for the first of a batch,
/// and gives nothing for a later one.
std::optional<Value> parse_record(std::string_view line, bool is_first, Arena& arena);

}  // namespace weir
