#pragma once

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "core/field.h"
#include "core/json.h"
#include "core/time_text.h"
#include "weir/engine.h"

namespace weir {

using Seen = std::vector<std::string>;

/// Notes each record as "rule value@seconds", where the value is its `v`.
class BriefOutput : public Output {
 public:
  void records(Records batch) override {
    Arena arena;
    for (const Record& record : batch.records) {
      const Value object =
          *parse_json(std::string_view(batch.text).substr(record.offset, record.size), arena);
      std::string text;
      write_plain(lookup(object, "rule", arena), text);
      write_plain(lookup(object, "data.v", arena), text += ' ');
      seen_.push_back(fmt::format(
          "{}@{}", text, static_cast<double>(TimeFormat().read(lookup(object, "time", arena))) / kSecond));
    }
  }
  void reject(const Reject& bad) override {
    seen_.push_back(fmt::format("{} on line {}", to_string(bad.reason), bad.line));
  }
  void runaway(const std::vector<std::string>& /*rules*/) override { ADD_FAILURE(); }
  void reloaded(const Reload& reload) override {
    for (const std::string& rule : reload.afresh) seen_.push_back("afresh " + rule);
    for (const std::string& rule : reload.removed) seen_.push_back("removed " + rule);
  }

 protected:
  Seen seen_;
};

}  // namespace weir
