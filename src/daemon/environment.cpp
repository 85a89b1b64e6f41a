#include "daemon/environment.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <cstdlib>

namespace weir {

std::string expand_environment(std::string_view text, const SourcePosition& position,
                               Diagnostics& diagnostics) {
  static const RE2 kReference(R"(\$\{([A-Za-z_]\w*)(:-([^{}]*))?\})");
  std::string expanded;
  for (std::size_t start = 0; (start = text.find("${")) != std::string_view::npos;) {
    if (start > 0 && text[start - 1] == '$') {
      expanded.append(text.substr(0, start)).push_back('{');
      text.remove_prefix(start + 2);
      continue;
    }
    expanded += text.substr(0, start);
    re2::StringPiece rest(text.data() + start, text.size() - start);
    std::string name;
    std::string default_part;
    std::string fallback;
    if (!RE2::Consume(&rest, kReference, &name, &default_part, &fallback)) {
      diagnostics.error(position, "write a variable as ${NAME} or ${NAME:-default}, and a plain ${ as $${");
      return expanded;
    }
    text = {rest.data(), rest.size()};

    const char* value = std::getenv(name.c_str());
    if (!default_part.empty() && (value == nullptr || *value == '\0')) {
      expanded += fallback;
    } else if (value != nullptr) {
      expanded += value;
    } else {
      diagnostics.error(position, fmt::format("the environment variable {0} is not set; set it, or write "
                                              "${{{0}:-default}}",
                                              name));
    }
  }
  return expanded.append(text);
}

}  // namespace weir
