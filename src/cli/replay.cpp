#include <unistd.h>

#include <csignal>
#include <iostream>
#include <system_error>

#include "cli/commands.h"
#include "cli/replay_engine.h"
#include "cli/replay_summary.h"
#include "cli/wording.h"
#include "io/file.h"
#include "io/wall_clock.h"

namespace weir {

ExitStatus replay_command(const ReplayOptions& options) {
  const Rules rules = Rules::load({options.rules}, {}, options.sigma_mapping);
  print_warnings(rules.warnings());
  require_clock(rules);

  std::signal(SIGPIPE, SIG_IGN);
  const ReplayListener listener{
      .records = [](std::string_view lines) { write_all(STDOUT_FILENO, lines, "cannot write the records"); },
      .notice = print_notice,
      .progress = true};
  const bool is_stream = options.files.empty() || options.files == std::vector<std::string>{"-"};
  const Time start = steady_time();
  try {
    const ReplayResult result =
        is_stream ? replay_stream(rules, options.settings, listener)
                  : replay_files(rules, file_inputs(options.files), options.settings, listener);
    std::cerr << summarize_replay(rules, result, in_seconds(steady_time() - start));
    if (result.runaways != 0) return ExitStatus::failed;
    return result.rejects == 0 ? ExitStatus::done : ExitStatus::rejected_input;
  } catch (const std::system_error& error) {
    // The reader of the records, such as `head`, has all that it wants.
    if (error.code() == std::errc::broken_pipe) return ExitStatus::done;
    throw;
  }
}

}  // namespace weir
