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

/// Sends the objects of a document in any layout to a sender, a line each.
class Reframer {
 public:
  Reframer(Sender& sender, const std::string& unwrap) : sender_(sender), unwrap_(unwrap), framer_(unwrap) {}

  /// Takes bytes, split anywhere.
  void feed(std::string_view bytes) { framer_.feed(bytes); }
  /// What is fed next is another document.
  void end_document();
  /// Sends the objects that are complete.
  void send(Time now);

  /// The cause of a reject, which the engine cannot know if the fault was in the document around it.
  static std::string_view cause_of(const Reject& reject);

 private:
  void collect();

  Sender& sender_;
  std::string unwrap_;
  JsonFramer framer_;
  std::string lines_;
};

/// A sender for which each line stands for the objects of the list at this path in it.
std::unique_ptr<Sender> unwrap_lines(std::unique_ptr<Sender> sender, const std::string& path);

}  // namespace weir
