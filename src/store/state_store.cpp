#include "store/state_store.h"

#include <fmt/core.h>

#include <algorithm>

namespace weir {
namespace {

bool is_bulk(EntryKind kind) { return kind == EntryKind::input || kind == EntryKind::batch; }

}  // namespace

StateStore::StateStore(std::filesystem::path folder, LogWriter::OnFailure on_failure)
    : folder_(std::move(folder)) {
  create_private_folder(folder_);
  const std::vector<std::uint64_t> snapshots = numbers_in(folder_, kSnapshotFiles.extension);
  const std::vector<std::uint64_t> logs = numbers_in(folder_, kLogFiles.extension);
  std::uint64_t weight = 0;
  if (snapshots.empty()) {
    start_afresh(logs);
  } else {
    number_ = snapshots.back();
    notes_ = snapshot_.emplace(folder_, number_).entries();
    weight = check_log(logs);
  }
  remove_drafts(folder_);
  // After a kill, what was found may be only in the kernel's memory.
  for (const BlockPlace& end : std::span(ends_).first(ends_.size() - 1))
    sync_path(numbered_path(folder_, end.file_number, kLogFiles.extension));
  sync_path(folder_);
  sync_name(folder_);
  sync_name(folder_of(folder_));
  log_.emplace(folder_, ends_.back(), weight, std::move(on_failure));
}

BadState StateStore::missing(std::uint64_t number, const StoreFormat& format) const {
  return BadState(numbered_path(folder_, number, format.extension).string() + " is missing");
}

// Log 0 is there only until the first snapshot is, and no input is taken before that.
void StateStore::start_afresh(const std::vector<std::uint64_t>& logs) {
  if (!logs.empty() && logs.front() != 0) throw missing(logs.front(), kSnapshotFiles);
  for (const std::uint64_t number : logs) {
    if (number > 0) std::filesystem::remove(numbered_path(folder_, number, kLogFiles.extension));
  }
  LogFile::create(folder_, 0);
  ends_.push_back({0, kLogFiles.first_line.size()});
}

std::uint64_t StateStore::check_log(const std::vector<std::uint64_t>& logs) {
  std::uint64_t weight = 0;
  const auto note = [&](EntryKind kind, std::string_view name, std::string_view body) {
    weight += LogWriter::weight_of(body.size());
    if (!is_bulk(kind)) write_entry(notes_, kind, name, body);
  };
  std::string block;
  for (std::uint64_t number = number_;; ++number) {
    if (!std::ranges::binary_search(logs, number)) throw missing(number, kLogFiles);
    BlockFileReader reader(folder_, number, kLogFiles);
    while (reader.next(block)) read_entries(block, note);
    ends_.push_back({number, reader.offset()});
    if (reader.is_complete()) continue;
    if (reader.was_synced()) throw reader.damage();
    if (number == logs.back()) return weight;
    // A crash may come between making the next file and completing this one.
    const std::filesystem::path next = numbered_path(folder_, logs.back(), kLogFiles.extension);
    if (logs.back() > number + 1 || std::filesystem::file_size(next) > kLogFiles.first_line.size())
      throw reader.damage();
    std::filesystem::remove(next);
    return weight;
  }
}

void StateStore::read(EntryKind kind,
                      const std::function<void(std::string_view, std::string_view)>& visit) const {
  const auto pick = [&](EntryKind found, std::string_view name, std::string_view body) {
    if (found == kind) visit(name, body);
  };
  if (!is_bulk(kind)) return read_entries(notes_, pick);
  std::string block;
  for (const BlockPlace& end : ends_) {
    for (BlockFileReader reader(folder_, end.file_number, kLogFiles); reader.offset() < end.offset;) {
      if (!reader.next(block)) throw reader.damage();
      read_entries(block, pick);
    }
  }
}

void StateStore::restore(Engine& engine) {
  engine.restore([this](std::span<char> buffer) { return snapshot_->read(buffer); });
  char extra = 0;
  require_sound(snapshot_->read({&extra, 1}) == 0);
  snapshot_content_bytes_ = snapshot_->content_bytes();
}

void StateStore::end_recovery() {
  snapshot_.reset();
  std::string().swap(notes_);
  ends_.clear();
  remove_outdated();
}

void StateStore::save(std::string_view entries, Snapshot& engine, const std::function<void()>& prepare) {
  const std::uint64_t number = log_->file_number();
  SnapshotWriter writer(folder_, number, entries, engine);
  prepare();
  log_->await(log_->end(), kNever);
  writer.commit();
  number_ = number;
  snapshot_content_bytes_ = writer.content_bytes();
  remove_outdated();
}

void StateStore::remove_outdated() const {
  for (const StoreFormat& format : {kSnapshotFiles, kLogFiles}) {
    for (const std::uint64_t number : numbers_in(folder_, format.extension)) {
      if (number < number_) remove_gently(numbered_path(folder_, number, format.extension));
    }
  }
}

void StateStore::sample(const SampleWriter& writer) const {
  log_->sample(writer);
  std::uint64_t bytes = 0;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(folder_, error)) {
    const std::uint64_t size = entry.file_size(error);
    if (!error) bytes += size;
  }
  writer.gauge("weir_store_bytes", bytes, "Disk that the snapshots and the log take.");
}

}  // namespace weir
