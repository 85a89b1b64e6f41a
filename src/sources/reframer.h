#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "sources/file_framer.h"
#include "weir/engine.h"

namespace weir {

// The causes of each LineOrigin::Flaw.
inline constexpr std::string_view kNothingToUnwrap = "there is no list at the path in 'unwrap'";
inline constexpr std::string_view kUnclosedList = "a list has no end";

/// Turns the objects of a document in any layout into a line each.
class Reframer {
 public:
  explicit Reframer(const std::string& unwrap) : unwrap_(unwrap), framer_(unwrap) {}

  /// Takes bytes, split anywhere.
  void feed(std::string_view bytes) { framer_.feed(bytes); }
  /// What is fed next is another document.
  void end_document();
  /// The objects that have been completed since the last call.
  std::string take_lines();

  /// The cause of a reject, which the engine cannot know if the fault was in the document around it.
  static std::string_view cause_of(const Reject& reject);

 private:
  void collect();

  std::string unwrap_;
  JsonFramer framer_;
  std::string lines_;
};

/// A sender for which each line stands for the objects of the list at this path in it.
std::unique_ptr<Sender> unwrap_lines(std::unique_ptr<Sender> sender, const std::string& path);

}  // namespace weir
