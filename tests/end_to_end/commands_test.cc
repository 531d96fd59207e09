// Programs and scripts that hold nothing of peakgate.

#include <fmt/format.h>
#include "core/system/text.h"
#include "end_to_end/consumer.h"
#include "main_build.h"

namespace peakgate {
namespace {

std::string ToolSource(int steps) {
  return fmt::format(
      "#include <cstdio>\n#include <cstdlib>\n#include <vector>\n"
      "__attribute__((noinline)) void Squeeze(long n) {{ for (long i = 0; i < n; ++i) asm "
      "volatile(\"\"); }}\n"
      "int main(int, char** words) {{\n  std::vector<char> table(40 << 20, 1);\n  Squeeze({}L * "
      "std::atol(words[1]));\n"
      "  std::printf(\"%d\", table[7]);\n}}\n",
      steps);
}

// Never with sanitizers, which add to its memory.
Plan ToolPlan(const std::string& size) {
  return {.library =
              "add_executable(tool tool.cc)\n"
              "target_compile_options(tool PRIVATE -fno-sanitize=all)\n"
              "target_link_options(tool PRIVATE -fno-sanitize=all)",
          .suites = fmt::format("peakgate_add_command(NAME tool COMMAND tool {})", size),
          .start = false};
}

Ran CompareCommands(const Consumer& project, Words words) {
  words.insert(words.begin(), "--shell");
  Command command = project.CompareCommand(words);
  command.directory = project.repository().outside();
  return RunToEnd(command);
}

TEST(Commands, PeakMemoryIsGatedBesideTheTime) {
  Consumer project(ToolPlan("4000000 METRICS \"peak memory\""));
  project.Write("tool.cc", ToolSource(10));
  project.repository().Commit();
  project.Start();
  project.Accept();
  project.Commit();
  EXPECT_TRUE(Ended(project.Ctest(), 0));
  EXPECT_EQ(project.ResultsOf("tool").size(), 2);
  project.Write("tool.cc", ReplaceAll(ToolSource(1), "40 << 20", "48 << 20"));
  project.Commit();
  EXPECT_TRUE(Ended(project.Ctest(), kCtestFailed, {"needs more memory*+1", "MiB at its peak"}));
}

TEST(Commands, ProgramIsReplayedWithTodaysArgumentsAndItsFunctionIsNamed) {
  Consumer project(ToolPlan("1000000"));
  project.Write("tool.cc", ToolSource(10));
  project.repository().Commit();
  project.Start();
  const std::string fast = project.Accept();
  project.WriteLists(ToolPlan("4000000"));
  project.Commit();
  EXPECT_TRUE(Ended(project.Ctest(), 0));
  EXPECT_EQ(project.Judgement("tool"), "pass snapshot " + fast);
  EXPECT_NEAR(ByName(project.ResultOf("tool").figures).at("peak_bytes"), 44 << 20, 4 << 20);

  project.Write("tool.cc", ToolSource(100));
  project.Commit();
  EXPECT_TRUE(Ended(project.Ctest(), kCtestFailed,
                    {"Squeeze (tool) takes * of a run*slower-function", "of CPU time, against"}));
  EXPECT_EQ(project.Judgement("tool"), "fail snapshot " + fast);
  project.EmptyCache();
  project.Ctest();
  EXPECT_EQ(project.Judgement("tool"), "fail rebuild " + fast);
}

TEST(Commands, ScriptIsJudgedByItsRateWithTheBaselinesOwnFiles) {
  Consumer project(
      {.library = "",
       .suites =
           "peakgate_add_command(NAME job COMMAND ./job.sh \"a b\" RATE \"items/s: ([0-9.]+)\")\n"
           "peakgate_add_command(NAME train COMMAND python3 train.py RATE \"([0-9]+) images\")",
       .start = false});
  const auto write_job = [&](const std::string& last_line) {
    project.Write("job.sh", "#!/bin/sh\ntest \"$1\" = 'a b' && . \"$(dirname \"$0\")/rate.sh\"\n" +
                                last_line);
  };
  write_job("echo items/s: $rate");
  project.Write("rate.sh", "rate=100");
  project.Write(".gitignore", "__pycache__");
  project.Write("train.py", "import model\nprint(model.RATE, 'images')");
  project.Write("model.py", "RATE = 90");
  project.repository().Commit();
  project.Start();
  // It leaves a compiled module, in whose presence Python never opens the source.
  project.Must({"env", "-u", "PYTHONDONTWRITEBYTECODE", "python3", project.source() / "train.py"});
  const std::string fast = project.Accept();
  project.Write("rate.sh", "rate=25");
  project.Write("model.py", "RATE = 9");
  project.Commit();
  for (const char* method : {"snapshot", "rebuild"}) {
    EXPECT_TRUE(Ended(project.Ctest(), kCtestFailed,
                      {"job is slower than * rate -75.0%", "train is slower than * rate -90.0%"}));
    EXPECT_EQ(project.Judgement("job"), fmt::format("fail {} {}", method, fast));
    project.EmptyCache();
  }
  EXPECT_EQ(ByName(project.ResultOf("job").figures).at("baseline_rate"), 100);

  for (const auto& [line, cause] : Variables{{"exit 3", "The command exited with status 3"},
                                             {"echo done", "The command printed no rate"},
                                             {"sleep 100", "The command hung"}}) {
    write_job(line);
    EXPECT_TRUE(Ended(project.Ctest({{"PEAKGATE_BUDGET", "1"}}, {"-R", "job_command.job"}),
                      kCtestFailed, {cause}));
  }
}

TEST(Commands, SetUpThatTheRateLeavesOutIsNotBlamed) {
  const Consumer project({.start = false});
  project.Write("job.cc", R"(
      #include <cstdio>
      #include <cstdlib>
      extern "C" __attribute__((noinline)) void Load(long n) { while (n-- > 0) asm volatile("nop"); }
      extern "C" __attribute__((noinline)) void Train(long n) { while (n-- > 0) asm volatile(""); }
      int main(int, char** words) {
        Load(200'000'000);
        Train(std::atol(words[1]) * 10'000'000);
        std::printf("%f", 1 / std::atof(words[1]));
      })");
  const std::string job = project.repository().outside() / "job";
  project.Must({kCxxCompiler, "-O1", project.source() / "job.cc", "-o", job});
  const Ran ran =
      CompareCommands(project, {ShellQuote(job) + " 1", ShellQuote(job) + " 20", "--rate", "(.+)"});
  EXPECT_TRUE(Ended(ran, 1, {"rate -95.0%", "cause*Train*takes * of a run"}));
  EXPECT_FALSE(Ended(ran, 1, {"cause*Load*takes * of an item"}));
}

TEST(Commands, NoFunctionIsBlamedForACostThatRoseWhileTheRunGotShorter) {
  const Consumer project({.start = false});
  const auto job = [](int steps, int cost) {
    return fmt::format("awk 'BEGIN {{ for (i = 0; i < {}; ++i) n += i; print {} }}'", steps, cost);
  };
  const Ran ran = CompareCommands(project, {job(2000000, 10), job(500000, 90), "--cost", "(.+)"});
  EXPECT_TRUE(Ended(ran, 1, {"cost +800.0%"}));
  EXPECT_EQ(ran.Count("slower-function"), 0) << ran;
}

TEST(Commands, CompareNeedsNoRepositoryAndTellsWhatTheProcessesHad) {
  const Consumer project({.start = false});
  const auto compare = [&](const Words& words) { return CompareCommands(project, words); };
  EXPECT_TRUE(Ended(compare({"true", "true"}), 0, {"is within 50%", "at its peak"}));
  EXPECT_TRUE(Ended(compare({"sleep 0.01", "OMP_NUM_THREADS=3 sleep 0.1"}), 1,
                    {"The new command is slower", "nanosleep", "in the code that calls it",
                     "OMP_NUM_THREADS was unset, is 3"}));
  EXPECT_TRUE(
      Ended(compare({"echo 10", "echo 30", "--rate", "(.+)"}), 0, {"improved: * rate +200.0%"}));
  EXPECT_TRUE(Ended(compare({"false", "true"}), 1, {"The old command exited with status 1"}));
  EXPECT_TRUE(Ended(compare({"true", "no-such-program"}), 1,
                    {"The new command exited with status 127", "not found"}));
  EXPECT_TRUE(Ended(compare({"true", "true", "--rate", "[0-9]+"}), 2, {"has no group"}));
}

}  // namespace
}  // namespace peakgate
