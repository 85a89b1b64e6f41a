#pragma once

#include "compiler/inheritance.h"
#include "pipeline/publisher.h"
#include "pipeline/sequencer.h"
#include "pipeline/stages.h"

namespace weir {

/// The rules whose state is to be taken over, and the memories that they have.
struct Predecessor {
  Rules rules;
  std::vector<MemoryOutline> memories;
};

/// All of an engine that belongs to one rule set. A reload or a restore puts another in its place.
struct Generation {
  /// It takes over nothing yet.
  Generation(Rules compiled, std::optional<Predecessor> predecessor, const EngineOptions& options,
             Output& output);

  Predecessor as_predecessor() const;
  /// Counts on from an earlier generation's statistics. Only before it runs.
  void continue_counting(Statistics earlier);
  /// Any thread, at any time. Without the busy times.
  Statistics statistics() const;

  const Rules rules;
  std::optional<Rules> earlier_rules;                    ///< Until their state has been taken over.
  const std::unique_ptr<const Inheritance> inheritance;  ///< With EngineOptions::keeps_state.
  const Network& network;
  Publisher publisher;
  Stages stages;
  Sequencer sequencer;

 private:
  Statistics counted_before_;
};

}  // namespace weir
