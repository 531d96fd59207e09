#include "end_to_end/consumer.h"

#include <algorithm>

#include "core/results/result_files.h"
#include "core/system/error.h"
#include "core/system/text.h"
#include "machine/lock/machine_lock.h"
#include "main_build.h"

namespace peakgate {

std::string Ran::StatusOf(const std::string& test) const {
  for (const std::string& line : Split(text, '\n')) {
    if (!MatchesPattern(line, fmt::format("*Test*#*: {} .*", test))) continue;
    for (const char* status : {"Passed", "Failed", "Skipped", "Timeout"}) {
      if (line.find(status, line.find(" .")) != std::string::npos) return status;
    }
    return line;
  }
  return "absent";
}

int Ran::Count(const std::string& piece) const {
  int count = 0;
  for (auto at = text.find(piece); at != std::string::npos; at = text.find(piece, at + 1)) ++count;
  return count;
}

std::ostream& operator<<(std::ostream& out, const Ran& ran) {
  return out << "status " << ran.code << ":\n"
             << ReplaceAll(ran.text, "[  SKIPPED ] says the body\n", "");
}

Ran RunToEnd(const Command& command) {
  const Captured run = RunCaptured(command);
  return {run.status.signal == 0 ? run.status.code : 128 + run.status.signal,
          run.output + run.errors};
}

testing::AssertionResult Ended(const Ran& ran, int code, const Words& patterns) {
  if (ran.code != code) return testing::AssertionFailure() << "wanted " << code << ", got " << ran;
  const Words lines = Split(ran.text, '\n');
  for (const std::string& pattern : patterns) {
    const std::string anywhere = fmt::format("*{}*", pattern);
    if (std::none_of(lines.begin(), lines.end(),
                     [&](const std::string& line) { return MatchesPattern(line, anywhere); })) {
      return testing::AssertionFailure() << "no line has <" << pattern << "> in " << ran;
    }
  }
  return testing::AssertionSuccess();
}

std::vector<fs::path> FilesNamed(const fs::path& folder, const std::string& name) {
  std::vector<fs::path> files;
  if (!fs::exists(folder)) return files;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file() && MatchesPattern(entry.path().filename().string(), name)) {
      files.push_back(entry.path());
    }
  }
  return files;
}

Consumer::Consumer(const Plan& plan)
    : repository_(plan.git_init),
      source_(plan.subfolder.empty() ? repository_.root() : repository_.root() / plan.subfolder),
      build_(repository_.outside() / "build folder"),
      build_type_(plan.build_type),
      variables_(CleanVariables()),
      tool_(fs::path(kInstallPrefix) / "bin/peakgate") {
  variables_.erase("OMP_SCHEDULE");
  variables_["PEAKGATE_CACHE"] = cache();
  variables_["PEAKGATE_TOLERANCE"] = "50%";
  variables_["PEAKGATE_SKIP_UNCHANGED"] = "off";
  variables_[kLockHeldVariable] = "1";  // its effects are too large for another test to flip
  WriteLists(plan);
  WriteEngine(plan.engine);
  if (!plan.start) return;
  repository_.Commit();
  Start();
}

void Consumer::Write(const fs::path& relative, const std::string& content) const {
  const fs::path file = source_ / relative;
  // An untouched file is not compiled again.
  if (TryReadFile(file) != content) repository_.Write(file, content);
}

void Consumer::WriteLists(const Plan& plan) const {
  Write("CMakeLists.txt", fmt::format("cmake_minimum_required(VERSION 3.22)\n"
                                      "project(consumer CXX)\n"
                                      "set(CMAKE_CXX_STANDARD 17)\n"
                                      "enable_testing()\n"
                                      "include([[{}]])\n{}\n{}\n{}\n",
                                      kSuiteObjects, plan.get_peakgate, plan.library, plan.suites));
}

void Consumer::WriteEngine(const Engine& engine, const fs::path& folder) const {
  for (const char* name : {"engine.h", "engine.cc"}) {
    Write(folder / name, ReadFile(fs::path(kPeakgateSource) / "tests/end_to_end/consumer" / name));
  }
  Write(folder / "engine_settings.h", fmt::format("constexpr int kEngineSteps = {};\n"
                                                  "constexpr int kEngineThreads = {};\n"
                                                  "constexpr const char* kEngineTests = \"{}\";\n",
                                                  engine.steps, engine.threads, engine.tests));
}

Ran Consumer::Configure(const fs::path& source, const fs::path& build, const Words& options) {
  source_ = source;
  build_ = build;
  Words arguments = {kCmake,
                     "-S",
                     source_,
                     "-B",
                     build_,
                     "-G",
                     kGenerator,
                     fmt::format("-DCMAKE_CXX_COMPILER={}", kCxxCompiler),
                     fmt::format("-DCMAKE_CXX_FLAGS={}", kCompilerFlags),
                     fmt::format("-DCMAKE_PREFIX_PATH={};{}", kInstallPrefix, kPrefixPath),
                     fmt::format("-DCMAKE_BUILD_TYPE={}", build_type_)};
  arguments.insert(arguments.end(), options.begin(), options.end());
  Ran configured = Must(arguments);
  Build();
  // A project that builds peakgate uses its own tool.
  if (const fs::path own = build_ / "_deps/peakgate-build/bin/peakgate"; fs::exists(own))
    tool_ = own;
  return configured;
}

void Consumer::Build() const { Must({kCmake, "--build", build_, "--parallel", "2"}); }

std::string Consumer::Commit() const {
  std::string commit = repository_.Commit();
  Build();
  return commit;
}

std::string Consumer::Commit(const Engine& engine) const {
  WriteEngine(engine);
  return Commit();
}

std::string Consumer::Accept(const Words& options) const {
  Words arguments = {tool_, "record", "--build-dir", build_};
  arguments.insert(arguments.end(), options.begin(), options.end());
  Must(arguments);
  return GitIn(source_, {"rev-parse", "HEAD"});
}

Command Consumer::CommandFor(Words arguments, const Variables& extra) const {
  Command command{std::move(arguments), repository_.outside(), extra};
  command.variables.insert(variables_.begin(), variables_.end());
  return command;
}

Command Consumer::ToolCommand(Words arguments, const Variables& extra) const {
  arguments.insert(arguments.begin(), tool_);
  arguments.insert(arguments.end(), {"--build-dir", build_});
  return CommandFor(std::move(arguments), extra);
}

Command Consumer::CompareCommand(Words arguments, const Variables& extra) const {
  arguments.insert(arguments.begin(), {tool_, "compare"});
  return CommandFor(std::move(arguments), extra);
}

Command Consumer::CtestCommand(Words options, const Variables& extra) const {
  options.insert(options.begin(), {kCtest, "--test-dir", build_, "--verbose"});
  return CommandFor(std::move(options), extra);
}

Ran Consumer::Must(Words arguments) const {
  const Command command = CommandFor(std::move(arguments));
  Ran ran = RunToEnd(command);
  if (ran.code != 0) throw Error("{}: {}", Join(command.arguments, " "), ran.text);
  return ran;
}

Ran Consumer::Tool(Words arguments, const Variables& extra) const {
  return RunToEnd(ToolCommand(std::move(arguments), extra));
}

Ran Consumer::Ctest(const Variables& extra, Words options) const {
  return RunToEnd(CtestCommand(std::move(options), extra));
}

Ran Consumer::Binary(Words options, const Variables& extra) const {
  options.insert(options.begin(), build_ / "perf");
  return RunToEnd(CommandFor(std::move(options), extra));
}

std::vector<Result> Consumer::ResultsOf(const std::string& test) const {
  std::vector<Result> results = ReadResults(build_);
  std::erase_if(results, [&](const Result& result) { return result.test != test; });
  return results;
}

Result Consumer::ResultOf(const std::string& test) const {
  const std::vector<Result> results = ResultsOf(test);
  if (results.size() != 1) throw Error("{} has {} results", test, results.size());
  return results.front();
}

std::string Consumer::Judgement(const std::string& test) const {
  const Result result = ResultOf(test);
  if (!result.baseline || result.baseline->method.empty()) return NameOf(result.verdict);
  return Join({NameOf(result.verdict), result.baseline->method, result.baseline->commit}, " ");
}

std::vector<fs::path> Consumer::Records() const { return FilesNamed(store(), "*.json"); }

fs::path Consumer::RecordOf(const std::string& commit) const {
  for (const fs::path& record : Records()) {
    if (record.parent_path().filename() == commit) return record;
  }
  throw Error("{} has no record", commit);
}

void Consumer::EditRecord(const std::string& commit, const std::string& key,
                          const std::string& json) const {
  const fs::path file = RecordOf(commit);
  std::string text = ReadFile(file);
  const std::string label = fmt::format("\"{}\": ", key);
  if (text.find(label) == std::string::npos) throw Error("{} has no {}", file.string(), key);
  const std::size_t start = text.find(label) + label.size();
  std::size_t end = text.find('\n', start);
  if (text[end - 1] == ',') --end;
  WriteFileAtomically(file, text.replace(start, end - start, json));
}

}  // namespace peakgate
