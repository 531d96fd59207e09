#include "core/settings/suite_list.h"

#include <algorithm>
#include <cctype>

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

void SetListedField(const std::string& key, const JsonField& value, Suite& suite) {
  const fs::path& folder = suite.source_dir;
  if (key == "name") {
    suite.name = value.Text(IsSuiteName, "a name of letters, digits and _ . + -");
  } else if (key == "kind") {
    suite.kind = LowerCase(Trim(value.Text()));
    value.Require(suite.kind == "googletest" || suite.kind == "google_benchmark",
                  R"("googletest" or "google_benchmark")");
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
  } else if (key != "program") {
    for (const JsonField& item : ListOf(value)) {
      if (key == "args") suite.arguments.push_back(LineOf(item));
      if (key == "labels") suite.labels.push_back(FilledLineOf(item, "a label"));
      if (key == "libraries") suite.libraries.push_back(BuiltPathFrom(folder, item));
      if (key == "runtime_files") suite.runtime_files.push_back(PathFrom(folder, item));
    }
  }
}

// `suite` holds what all of them share.
Suite ReadListedSuite(const JsonField& entry, Suite suite) {
  const bool is_short = entry.json().is_string();
  entry.Require(is_short || entry.json().is_object(),
                R"(a program's path, or an object such as {"program": "build/perf"})");
  if (!is_short) {
    for (const auto& [key, value] :
         GivenMembers(entry, {"program", "name", "kind", "args", "env", "working_dir", "timeout",
                              "test_filter", "labels", "libraries", "runtime_files"})) {
      SetListedField(key, value, suite);
    }
    if (entry["program"].missing()) entry.Fail(R"(lacks a "program", such as "build/perf")");
  }
  const JsonField program = is_short ? entry : entry["program"];
  suite.executable = BuiltPathFrom(suite.source_dir, program);
  if (suite.executable == suite.build_dir || !LiesIn(suite.executable, suite.build_dir)) {
    program.Fail(fmt::format(
        R"(is {}, which is not in the build folder {}; set "build_dir" to the folder that the )"
        R"(build writes to, or to "." if it writes among the sources)",
        QuoteForMessage(program.Text()),
        QuoteForMessage(suite.build_dir.lexically_relative(suite.source_dir).native())));
  }
  if (suite.name.empty()) suite.name = suite.executable.filename();
  if (!IsSuiteName(suite.name)) entry.Fail(R"(needs a "name" of letters, digits and _ . + -)");
  return suite;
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
  if (list.missing()) {
    if (build.missing() && build_dir.missing()) return {};
    (build.missing() ? build_dir : build)
        .Fail(R"(needs "suites", the programs that the build makes: "suites": ["build/perf"])");
  }
  if (build.missing()) {
    list.Fail(R"(needs "build", the command that makes the programs: "build": "make")");
  }
  const fs::path project = fs::absolute(folder / "peakgate.json").lexically_normal().parent_path();
  const Suite shared{
      .source_dir = project,
      .build_dir = build_dir.missing() ? project / "build" : BuiltPathFrom(project, build_dir),
      .directory = project,
      .build_command = FilledLineOf(build, R"(one shell command, such as "./configure && make")")};
  std::vector<Suite> suites;
  for (const JsonField& entry : list.Elements(R"(a list such as ["build/perf"])")) {
    Suite suite = ReadListedSuite(entry, shared);
    if (suite.kind.empty()) suite.kind = "googletest";
    for (const Suite& other : suites) {
      if (other.executable == suite.executable) entry.Fail("lists a program again; keep one entry");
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

std::vector<Suite> SuitesListedIn(const fs::path& folder) {
  const fs::path file = folder / "peakgate.json";
  std::error_code absent;
  if (!fs::exists(file, absent)) return {};
  const Json json = ParseJson(ReadFile(file, kMaxSettingsFileBytes), file);
  return ReadSuiteList(JsonField(json, {.name = file, .is_hand_written = true}), folder);
}

std::vector<Suite> SuitesListedNear(const fs::path& build_dir) {
  fs::path folder = FolderOfNearestSettings(fs::absolute(build_dir));
  // The build folder may be a link to another disk.
  if (folder.empty()) folder = FolderOfNearestSettings(WorkingDirectory());
  return folder.empty() ? std::vector<Suite>() : SuitesListedIn(folder);
}

}  // namespace peakgate
