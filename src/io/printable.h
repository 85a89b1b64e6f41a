#pragma once

#include <string>
#include <string_view>

namespace weir {

/// Any bytes as one line of UTF-8 that cannot command a terminal, cut after `most` characters.
std::string printable(std::string_view text, std::size_t most = std::string_view::npos);

}  // namespace weir
