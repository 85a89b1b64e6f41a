#include "pipeline/time_scanner.h"

#include "pipeline/object_reader.h"
#include "pipeline/object_time.h"
#include "rete/alpha_network.h"

namespace weir {

class TimeScanner::Visitor final : ObjectReader::Visitor {
 public:
  explicit Visitor(Rules rules)
      : rules_(std::move(rules)),
        network_(rules_.network()),
        types_({network_.input.filters.begin(),
                network_.input.filters.begin() + std::ssize(network_.type_times)},
               [&](const Reference& reference) { return network_.locate_slot(reference); }),
        matcher_(types_),
        reader_(network_.input_fields) {}

  Scan scan(std::string_view block) {
    lines_.clear();
    const std::uint32_t all_lines = reader_.read(block, *this);
    return {lines_, all_lines};
  }

 private:
  void object(const ObjectReader::Line& line, Value* slots) override {
    scratch_.reset();
    Context context{.fact = slots, .arena = &scratch_};
    matcher_.match(context);
    lines_.push_back({line.text, line.number, read_time(time_slot_of(network_, matcher_.passed()), slots)});
  }

  void reject(const ObjectReader::Line& line, RejectReason /*reason*/, std::string_view /*cause*/) override {
    lines_.push_back({line.text, line.number});
  }

  Rules rules_;
  const Network& network_;
  AlphaNetwork types_;
  AlphaNetwork::Matcher matcher_;
  ObjectReader reader_;
  Arena scratch_;
  std::vector<Line> lines_;
};

TimeScanner::TimeScanner(const Rules& rules) : visitor_(std::make_unique<Visitor>(rules)) {}
TimeScanner::~TimeScanner() = default;

TimeScanner::Scan TimeScanner::scan(std::string_view block) { return visitor_->scan(block); }

}  // namespace weir
