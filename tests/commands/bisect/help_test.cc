#include <fmt/format.h>

#include "core/system/text.h"
#include "end_to_end/consumer.h"
#include "main_build.h"

namespace peakgate::bisect {
namespace {

Ran RunTool(const std::string& words) {
  Words arguments = Split(words, ' ');
  arguments.insert(arguments.begin(), fs::path(kInstallPrefix) / "bin/peakgate");
  return RunToEnd({arguments, {}, CleanVariables()});
}

// As the help lists them, so that a new command is checked without being named here.
Words CommandsBelow(const std::string& parent) {
  Words commands;
  bool in_list = false;
  for (const std::string& line : Split(RunTool(parent + " --help").text, '\n')) {
    if (!line.starts_with(' ')) {
      in_list = line == "Subcommands:" || line == "SUBCOMMANDS:";
    } else if (in_list && !line.starts_with("   ")) {
      const std::string command(Trim(parent + " " + Split(line, ' ').front()));
      commands.push_back(command);
      for (const std::string& child : CommandsBelow(command)) commands.push_back(child);
    }
  }
  return commands;
}

TEST(Help, EveryCommandHasAnExampleExitStatusesAndDocs) {
  const std::string docs = ReadFile(fs::path(kPeakgateSource) / "docs/command-line.md");
  Words commands = CommandsBelow("");
  ASSERT_THAT(commands, testing::IsSupersetOf({"record", "bisect", "baselines prune"}));
  commands.insert(commands.end(),
                  {"discover", "prepare", "launch", "serve", "fits", "run-bundle", "record-gpus"});
  for (const std::string& command : commands) {
    SCOPED_TRACE(command);
    const Ran help = RunTool(command + " --help");
    EXPECT_TRUE(Ended(help, 0,
                      {"Example: peakgate " + command, "Exit status:", " 0   ?", " 2   an error"}));
    const std::size_t example = help.text.find("Example:");
    const std::string options = help.text.substr(0, example);
    for (const std::string& word : Split(ReplaceAll(help.text.substr(example), "\n", " "), ' ')) {
      if (word.starts_with("--") && command != "run-bundle") {
        EXPECT_THAT(options, testing::HasSubstr(word.substr(0, word.find('='))));
      }
    }
    EXPECT_TRUE(Ended(RunTool(command + " --no-such-option"), 2));
    EXPECT_NE(docs.find(fmt::format("`{}", command)), std::string::npos);
  }
}

TEST(Help, MissingOrUnknownCommandIsAnError) {
  EXPECT_TRUE(Ended(RunTool(""), 2, {"record*Accept HEAD"}));
  EXPECT_TRUE(Ended(RunTool("bisekt"), 2, {"bisekt"}));
}

}  // namespace
}  // namespace peakgate::bisect
