#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "weir/engine.h"

// Readers of bytes, which wrap one another. Each returns what it has rather than wait for more, and throws
// std::runtime_error with a message that does not name the file.

namespace weir {

/// Reads a descriptor that the caller keeps open.
Engine::Reader read_descriptor(int descriptor);
Engine::Reader read_file(const std::filesystem::path& path);
/// Reads text that the caller keeps.
Engine::Reader read_view(std::string_view text);
/// Gives `head`, and then what `rest` gives, if there is one.
Engine::Reader read_text_then(std::string head, Engine::Reader rest = {});
/// Gives what `next_batch` puts in an empty string, again and again until it puts nothing.
Engine::Reader read_batches(std::function<void(std::string&)> next_batch);

/// Undoes gzip or zstd, of any number of members, and drops a byte order mark. Throws, with the cause, for
/// what cannot be UTF-8 text: UTF-16, other archives. Other bytes pass straight through. Reads at once.
Engine::Reader decode_bytes(Engine::Reader raw);

/// Appends one read to `text`, and gives its size.
std::size_t append_read(const Engine::Reader& reader, std::string& text);

}  // namespace weir
