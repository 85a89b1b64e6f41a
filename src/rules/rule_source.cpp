#include "rules/rule_source.h"

#include "core/packing.h"
#include "rules/text_file.h"
#include "weir/state.h"

namespace weir {
namespace {

constexpr std::uint64_t kRuleSourceFormat = 1;

}  // namespace

RuleSource RuleSource::unpack(std::string_view bytes) {
  Unpacker in(bytes);
  if (in.number() != kRuleSourceFormat) throw BadState("the stored rules are of a later format");
  RuleSource source;
  source.opens_files_ = false;
  for (auto* names : {&source.rule_files, &source.tables}) {
    for (std::size_t left = in.count(); left > 0; --left) names->emplace_back(in.text());
  }
  for (auto* named : {&source.settings, &source.contents_}) {
    for (std::size_t left = in.count(); left > 0; --left) {
      std::string& text = (*named)[std::string(in.text())];
      text = in.text();
    }
  }
  return source;
}

std::string RuleSource::packed() const {
  std::string bytes;
  Packer out(bytes);
  out(kRuleSourceFormat);
  for (const auto* names : {&rule_files, &tables}) {
    out(names->size());
    for (const std::string& name : *names) out(name);
  }
  for (const auto* named : {&settings, &contents_}) {
    out(named->size());
    for (const auto& [name, text] : *named) out(name, text);
  }
  return bytes;
}

std::string RuleSource::read(const std::filesystem::path& path, std::size_t max_bytes) {
  if (const auto known = contents_.find(path.string()); known != contents_.end()) return known->second;
  if (!opens_files_) throw UnreadableFile("it was not stored with the rules");
  return contents_[path.string()] = read_whole_file(path, max_bytes);
}

YamlFile RuleSource::load_yaml(const std::filesystem::path& path, Diagnostics& diagnostics) {
  return YamlFile::load(path, diagnostics, {}, std::bind_front(&RuleSource::read, this));
}

YamlFile RuleSource::load_built_in(const std::string& name, std::string_view text, Diagnostics& diagnostics) {
  return YamlFile::parse(contents_.try_emplace("built-in:" + name, text).first->second, name, diagnostics);
}

void RuleSource::add_text(const std::string& name, std::string text) {
  rule_files.push_back(name);
  contents_[name] = std::move(text);
}

}  // namespace weir
