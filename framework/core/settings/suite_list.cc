#include "core/settings/suite_list.h"

#include <fmt/format.h>
#include <algorithm>
#include <cctype>

#include "core/settings/listed_program.h"
#include "core/settings/settings_file.h"
#include "core/settings/spelling.h"
#include "core/settings/values.h"
#include "core/system/text.h"

namespace peakgate {
namespace {

// A suite file holds each value on one line.
std::string LineOf(const JsonField& value) {
  std::string text = value.Text();
  const auto is_control = [](unsigned char c) { return c < ' ' && c != '\t'; };
  value.Require(std::none_of(text.begin(), text.end(), is_control), "one line of text");
  return text;
}

std::string FilledLineOf(const JsonField& value, std::string_view expected) {
  value.Require(value.json().is_string(), expected);
  std::string text(Trim(WithPlainSpaces(LineOf(value))));
  value.Require(!text.empty(), expected);
  return text;
}

std::vector<JsonField> ListOf(const JsonField& value) {
  return value.Elements(R"(a list such as ["a", "b"])");
}

fs::path PathFrom(const fs::path& folder, const JsonField& value) {
  const fs::path path = (folder / FilledLineOf(value, "a path")).lexically_normal();
  return path.has_filename() ? path : path.parent_path();
}

bool LiesIn(const fs::path& path, const fs::path& folder) {
  const fs::path relative = path.lexically_relative(folder);
  return !relative.empty() && *relative.begin() != "..";
}

// A rebuild makes these in its own copy of the project, so they must move with it.
fs::path BuiltPathFrom(const fs::path& folder, const JsonField& value) {
  fs::path path = PathFrom(folder, value);
  const std::string text = FilledLineOf(value, "a path");
  value.Require(!text.starts_with('/') && !text.starts_with('~') && LiesIn(path, folder),
                "a relative path within the folder of peakgate.json");
  return path;
}

// It becomes the name of a folder of records.
bool IsSuiteName(std::string_view name) {
  const auto is_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  return !name.empty() && is_word(name.front()) &&
         std::all_of(name.begin(), name.end(),
                     [&](char c) { return is_word(c) || c == '.' || c == '+' || c == '-'; });
}

// As ctest's ENVIRONMENT property.
std::string EnvironmentOf(const JsonField& object) {
  std::vector<std::string> entries;
  for (const auto& [name, value] : object.Members()) {
    const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
    if (name.empty() || !std::all_of(name.begin(), name.end(), is_plain)) {
      object.Fail(fmt::format("has {}, which is not a valid variable name", QuoteForMessage(name)));
    }
    const std::string text = value.json().is_number() ? value.json().dump() : LineOf(value);
    value.Require(text.find(';') == std::string::npos, "free of semicolons");
    entries.push_back(fmt::format("{}={}", name, text));
  }
  return Join(entries, ";");
}

constexpr const char* kPythonKinds = "pytest:asv";
constexpr const char* kCommandKinds = "command:catch2:nanobench:nvbench:pytest:asv";

std::string KindOfEntry(const JsonField& entry) {
  const JsonField field = entry["kind"];
  if (field.missing()) return entry["command"].missing() ? "googletest" : "command";
  const std::vector<std::string> kinds = {"googletest",  "google_benchmark", "command",   "pytest",
                                          "asv",         "catch2",           "nanobench", "nvbench",
                                          "kernel_check"};
  std::string kind = LowerCase(Trim(WithPlainSpaces(field.Text())));
  if (std::count(kinds.begin(), kinds.end(), kind) == 0) {
    field.Fail(fmt::format(R"(is {}; did you mean "{}"? The kinds are {})", QuoteForMessage(kind),
                           NearestWord(kind, kinds), Join(kinds, ", ")));
  }
  return kind;
}

// Whether a suite of that kind has a use for the key.
bool FitsKind(const std::string& key, const std::string& kind) {
  if (MatchesFilter(key, "rate:cost:rows:reset:metrics")) return kind == "command";
  if (key == "command") return MatchesFilter(kind, kCommandKinds);
  return key != "program" || !MatchesFilter(kind, kPythonKinds);
}

std::string MetricOf(const JsonField& item) {
  const std::string name = LowerCase(FilledLineOf(item, "the name of a metric"));
  for (const char* metric : {"peak memory", "CPU time", "instructions", "program size"}) {
    if (name == LowerCase(metric)) return metric;
  }
  item.Fail(fmt::format(
      R"(is {}; it must be "peak memory", "CPU time", "instructions" or "program size")",
      QuoteForMessage(name)));
}

// Spaces at its ends are part of it.
std::string RegexOf(const JsonField& value) {
  std::string pattern = value.Text();
  value.Require(pattern.find('\b') == std::string::npos, R"(written with \\b, as JSON needs)");
  value.Require(!Trim(LineOf(value)).empty(), R"(a pattern such as "([0-9.]+) ms")");
  return pattern;
}

void SetListedField(const std::string& key, const JsonField& value, Suite& suite) {
  const fs::path& folder = suite.source_dir;
  if (key == "name") {
    suite.name = value.Text(IsSuiteName, "a name of letters, digits and _ . + -");
  } else if (key == "rate" || key == "cost" || key == "rows") {
    if (!(suite.rate + suite.cost + suite.rows).empty())
      value.Fail(R"(is a second pattern; keep one of "rate", "cost" and "rows")");
    (key == "rate" ? suite.rate : key == "cost" ? suite.cost : suite.rows) = RegexOf(value);
  } else if (key == "reset") {
    suite.reset = FilledLineOf(value, R"(one shell command, such as "rm -rf out")");
  } else if (key == "test_filter") {
    suite.test_filter = FilledLineOf(value, R"(a filter such as "Perf*")");
  } else if (key == "working_dir") {
    suite.directory = PathFrom(folder, value);
  } else if (key == "env") {
    suite.properties.insert(suite.properties.end(), {"ENVIRONMENT", EnvironmentOf(value)});
  } else if (key == "timeout") {
    const std::string text = value.json().is_number() ? value.json().dump() : value.Text();
    const double seconds = ParseBudget(text, value.Place()).count();
    suite.properties.insert(suite.properties.end(), {"TIMEOUT", fmt::format("{}", seconds)});
  } else if (!MatchesFilter(key, "program:command:kind")) {
    for (const JsonField& item : ListOf(value)) {
      if (key == "args") suite.arguments.push_back(LineOf(item));
      if (key == "labels") suite.labels.push_back(FilledLineOf(item, "a label"));
      if (key == "metrics") suite.metrics.push_back(MetricOf(item));
      if (key == "libraries") suite.libraries.push_back(BuiltPathFrom(folder, item));
      if (key == "runtime_files") suite.runtime_files.push_back(PathFrom(folder, item));
    }
  }
}

// Variables in front of a plain command become the suite's, so that peakgate can add to them.
std::vector<std::string> WordsOfLine(const std::string& line, Suite& suite) {
  if (!IsPlainWords(line)) {
    const bool takes_more = !suite.arguments.empty() || MatchesFilter(suite.kind, "catch2:nvbench");
    if (takes_more) return {"/bin/sh", "-c", line + R"( "$@")", "sh"};
    return {"/bin/sh", "-c", line};
  }
  std::vector<std::string> words = Split(line, ' ');
  while (words.size() > 1 && words.front().find('=') != std::string::npos) {
    suite.properties.insert(suite.properties.end(), {"ENVIRONMENT", words.front()});
    words.erase(words.begin());
  }
  return words;
}

void SetCommand(const JsonField& entry, Suite& suite) {
  const JsonField command = entry["command"];
  std::vector<std::string> words;
  if (command.missing()) {
    words = Split(suite.kind == "pytest" ? "python3 -m pytest" : "python3", ' ');
  } else if (command.json().is_array()) {
    for (const JsonField& word : command.Elements()) words.push_back(LineOf(word));
    command.Require(!words.empty() && !words.front().empty(), "a program and its arguments");
  } else {
    words = WordsOfLine(FilledLineOf(command, R"(a command, such as "python3 train.py")"), suite);
  }
  suite.arguments.insert(suite.arguments.begin(), words.begin(), words.end());
  if (suite.name.empty()) suite.name = suite.kind;
  suite.start = Suite::Start::kCommandLine;
  suite.executable = suite.build_dir / "peakgate/commands" / (suite.name + ".command");
  if (suite.kind == "pytest") suite.python_tests = Suite::PythonTests::kPytest;
  if (suite.kind == "asv") suite.python_tests = Suite::PythonTests::kAsv;
}

void SetProgram(const JsonField& program, Suite& suite) {
  if (suite.build_command.empty())
    program.Fail(R"(needs "build", the command that makes the program: "build": "make")");
  suite.executable = BuiltPathFrom(suite.source_dir, program);
  if (suite.executable == suite.build_dir || !LiesIn(suite.executable, suite.build_dir)) {
    program.Fail(fmt::format(
        R"(is {}, which is not in the build folder {}; set "build_dir" to the folder that the )"
        R"(build writes to, or to "." if it writes among the sources)",
        QuoteForMessage(program.Text()),
        QuoteForMessage(suite.build_dir.lexically_relative(suite.source_dir).native())));
  }
  if (suite.name.empty()) suite.name = suite.executable.filename();
}

// `suite` holds what all of them share.
Suite ReadListedSuite(const JsonField& entry, Suite suite) {
  if (entry.json().is_string()) {
    suite.kind = "googletest";
    SetProgram(entry, suite);
    return suite;
  }
  entry.Require(entry.json().is_object(),
                R"(a program's path, or an object such as {"command": "python3 train.py"})");
  const std::vector<JsonField::Member> members =
      GivenMembers(entry, {"program", "command", "name", "kind", "args", "env", "working_dir",
                           "timeout", "test_filter", "labels", "libraries", "runtime_files", "rate",
                           "cost", "rows", "reset", "metrics"});
  suite.kind = KindOfEntry(entry);
  for (const auto& [key, value] : members) {
    if (!FitsKind(key, suite.kind))
      value.Fail(fmt::format("is not for a suite of the kind \"{}\"", suite.kind));
    SetListedField(key, value, suite);
  }
  const bool has_command = !entry["command"].missing();
  if (!entry["program"].missing()) {
    if (has_command) entry.Fail(R"(has both a "program" and a "command"; keep one)");
    SetProgram(entry["program"], suite);
  } else if (has_command || MatchesFilter(suite.kind, kPythonKinds)) {
    SetCommand(entry, suite);
  } else {
    entry.Fail(R"(lacks a "program", such as "build/perf", or a "command")");
  }
  if (suite.kind == "kernel_check") {
    suite.start = Suite::Start::kNever;
    suite.only_test = "Kernels";
    if (entry["name"].missing()) suite.name += "_kernel_check";
  }
  return suite;
}

std::string SetupOf(const JsonField& top) {
  if (top["setup"].missing()) return "";
  return FilledLineOf(top["setup"], R"(one shell command, such as "uv sync")");
}

// Hands `read` the top object of the file in that folder, if there is one.
template <typename Read>
auto ReadListIn(const fs::path& folder, const Read& read) {
  const fs::path file = folder / "peakgate.json";
  std::error_code absent;
  const Json json = fs::exists(file, absent)
                        ? ParseJson(ReadFile(file, kMaxSettingsFileBytes), file)
                        : Json::object();
  return read(JsonField(json, {.name = file, .is_hand_written = true}));
}

// Empty where there is none, up to the root of the repository.
fs::path FolderOfNearestSettings(const fs::path& start) {
  std::error_code absent;
  for (fs::path folder = start; folder.has_relative_path(); folder = folder.parent_path()) {
    if (fs::exists(folder / "peakgate.json", absent)) return folder;
    if (fs::exists(folder / ".git", absent)) break;
  }
  return {};
}

}  // namespace

std::vector<Suite> ReadSuiteList(const JsonField& top, const fs::path& folder) {
  const JsonField build = top["build"];
  const JsonField build_dir = top["build_dir"];
  const JsonField list = top["suites"];
  SetupOf(top);
  if (list.missing()) {
    if (build.missing() && build_dir.missing()) return {};
    (build.missing() ? build_dir : build)
        .Fail(R"(needs "suites", the programs that the build makes: "suites": ["build/perf"])");
  }
  const fs::path project = fs::absolute(folder / "peakgate.json").lexically_normal().parent_path();
  const Suite shared{
      .source_dir = project,
      .build_dir = build_dir.missing() ? project / "build" : BuiltPathFrom(project, build_dir),
      .directory = project,
      .is_listed = true,
      .build_command =
          build.missing()
              ? ""
              : FilledLineOf(build, R"(one shell command, such as "./configure && make")")};
  std::vector<Suite> suites;
  for (const JsonField& entry : list.Elements(R"(a list such as ["build/perf"])")) {
    Suite suite = ReadListedSuite(entry, shared);
    if (!IsSuiteName(suite.name)) entry.Fail(R"(needs a "name" of letters, digits and _ . + -)");
    for (const Suite& other : suites) {
      if (other.executable == suite.executable && FindsItsSuite(other) && FindsItsSuite(suite))
        entry.Fail("lists a program again; keep one entry");
      if (other.name == suite.name) {
        entry.Fail(fmt::format(R"(is a second suite named {}; give it another "name")",
                               QuoteForMessage(suite.name)));
      }
    }
    suites.push_back(std::move(suite));
  }
  if (suites.empty()) list.Fail(R"(is empty; list a program, as in ["build/perf"])");
  std::sort(suites.begin(), suites.end(),
            [](const Suite& a, const Suite& b) { return a.name < b.name; });
  return suites;
}

std::vector<Suite> SuitesListedIn(const fs::path& folder) { return SuitesListedIn(folder, folder); }

std::vector<Suite> SuitesListedIn(const fs::path& folder, const fs::path& checkout) {
  return ReadListIn(folder, [&](const JsonField& top) { return ReadSuiteList(top, checkout); });
}

std::string SetupListedIn(const fs::path& folder) { return ReadListIn(folder, SetupOf); }

std::vector<Suite> SuitesListedNear(const fs::path& build_dir) {
  fs::path folder = FolderOfNearestSettings(fs::absolute(build_dir));
  // The build folder may be a link to another disk.
  if (folder.empty()) folder = FolderOfNearestSettings(WorkingDirectory());
  return folder.empty() ? std::vector<Suite>() : SuitesListedIn(folder);
}

}  // namespace peakgate
