#pragma once

#include <cstdint>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <vector>

#include "daemon/resources.h"
#include "weir/time.h"

// Each command is one function in its own file. main.cpp parses the command line into these structs, and
// turns what a command throws into a message: LoadError and UsageError give `usage`, all else `failed`.

namespace weir {

enum class ExitStatus : std::uint8_t { done = 0, failed = 1, usage = 2, rejected_input = 3 };

/// The command line asks for something that cannot be done.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct RunOptions {
  std::filesystem::path config;  ///< If empty, the flags stand in for it.
  std::vector<std::filesystem::path> rules;
  std::string sigma_mapping;  ///< Here and below, empty if not given.
  std::string tcp;
  std::string udp;
  std::string metrics;
  std::string state;
  std::string log_format;  ///< Empty if not given.
  unsigned workers = 0;    ///< 0 if not given.
};
ExitStatus run_command(const RunOptions& options);

struct ReplaySettings {
  unsigned workers = 1;
  Duration advance = 0;
  std::string unwrap;
  std::size_t memory_bytes = default_memory_limit();
  std::size_t sort_bytes = std::size_t{256} << 20;  ///< The memory for sorting; past it, a temporary file.
};

struct ReplayOptions {
  std::filesystem::path rules;
  std::string sigma_mapping;
  std::vector<std::string> files;  ///< None, or "-", for stdin.
  ReplaySettings settings;
};
ExitStatus replay_command(const ReplayOptions& options);

struct WhyOptions {
  ReplayOptions replay;
  std::string rule;
  std::string where;
};
ExitStatus why_command(const WhyOptions& options);

struct ExplainOptions {
  std::filesystem::path rules;
  std::string sigma_mapping;
  std::string format = "text";
};
ExitStatus explain_command(const ExplainOptions& options);

struct TestOptions {
  std::vector<std::filesystem::path> paths;
  std::string sigma_mapping;
  unsigned workers = 1;
  std::filesystem::path junit;
};
ExitStatus test_command(const TestOptions& options);

struct CheckOptions {
  std::filesystem::path path;
  std::string sigma_mapping;
};
ExitStatus check_command(const CheckOptions& options);

}  // namespace weir
