#include "rete/alpha_few_literals.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <bit>

#include "core/byte_mask.h"

namespace weir {
namespace {

constexpr char kCaseBit = 0x20;

/// A guess at how common a run is in logs.
int commonness(std::string_view run) {
  constexpr std::string_view kCommonest = "etaoinsr \\.";
  int sum = 0;
  for (const char byte : run) sum += kCommonest.contains(byte) ? 2 : absl::ascii_isalnum(byte) ? 1 : 0;
  return sum;
}

}  // namespace

FewLiterals::FewLiterals(std::span<const SearchLiteral> literals, std::span<const std::uint32_t> members) {
  for (const std::uint32_t literal : members) {
    const std::string_view text = literals[literal].text;
    const std::size_t size = std::min(text.size(), RunClasses::kRunBytes);
    std::pair<int, std::uint32_t> rarest{commonness(text.substr(0, size)), 0};
    for (std::uint32_t offset = 1; offset + size <= text.size(); ++offset)
      rarest = std::min(rarest, {commonness(text.substr(offset, size)), offset});
    const auto ignored = static_cast<std::uint32_t>(kCaseBit * 0x01010101 | ~0ULL << (8 * size));
    runs_.push_back({literal, rarest.second,
                     static_cast<std::uint32_t>(bytes_at(text, rarest.second)) | ignored, ignored,
                     static_cast<std::uint8_t>(size)});
  }
  const auto bytes_of = [&](const Run& run) {
    return std::string_view(literals[run.literal].text).substr(run.offset, run.size);
  };
  // A class of similar runs takes in few others.
  std::ranges::sort(runs_, {}, [&](const Run& run) { return std::pair(run.size, bytes_of(run)); });

  for (std::size_t one_class = 0; one_class < kClasses; ++one_class) {
    for (const Run& run : runs_of(one_class)) {
      for (std::size_t place = 0; place < run.size; ++place) {
        const auto byte = static_cast<std::uint8_t>(bytes_of(run)[place]);
        classes_.allow(one_class, place, byte);
        if (literals[run.literal].caseless) classes_.allow(one_class, place, byte ^ kCaseBit);
      }
      for (std::size_t place = run.size; place < RunClasses::kRunBytes; ++place) {
        for (unsigned byte = 0; byte <= UINT8_MAX; ++byte)
          classes_.allow(one_class, place, static_cast<std::uint8_t>(byte));
      }
    }
  }
}

void FewLiterals::find(std::span<const SearchLiteral> literals, std::string_view text, MarkSet& found) const {
  const auto confirm = [&](const Run& run, std::size_t place) {
    if (place < run.offset || found.has(run.literal)) return;
    if (literals[run.literal].starts(text.substr(place - run.offset))) found.add(run.literal);
  };
  RunClasses::Found step;
  for (; step.start < text.size(); step.start += RunClasses::kStep) {
    classes_.search(text, step);
    if (step.places == 0) return;
    for (std::uint64_t places = step.places; places != 0; places &= places - 1) {
      const std::size_t place = std::countr_zero(places);
      const auto bytes = static_cast<std::uint32_t>(bytes_at(text, step.start + place));
      for (unsigned classes = step.classes[place]; classes != 0; classes &= classes - 1) {
        for (const Run& run : runs_of(std::countr_zero(classes))) {
          if ((bytes | run.ignored) == run.bytes) [[unlikely]]
            confirm(run, step.start + place);
        }
      }
    }
  }
}

}  // namespace weir
