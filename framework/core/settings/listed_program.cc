#include "core/settings/listed_program.h"

#include <array>
#include <fstream>

#include "core/system/error.h"
#include "core/system/text.h"

namespace peakgate {
namespace {

bool IsCompiledProgram(const fs::path& file) {
  std::array<char, 4> start{};
  std::ifstream(file, std::ios::binary).read(start.data(), start.size());
  return start == std::array{'\x7f', 'E', 'L', 'F'};
}

void WriteIfChanged(const fs::path& file, const std::string& text) {
  if (TryReadFile(file) != text) WriteFileAtomically(file, text);
}

}  // namespace

void DescribeListedProgram(const Suite& suite) {
  std::error_code absent;
  if (IsCommandLine(suite)) {
    if (fs::is_regular_file(suite.build_dir, absent)) {
      throw Error(R"({}: is a file, so no results can go there; set "build_dir" in peakgate.json)",
                  suite.build_dir.string());
    }
    // A project that builds nothing has no reason to ignore its build folder.
    const fs::path ignore = suite.build_dir / "peakgate/.gitignore";
    if (!fs::exists(ignore, absent)) WriteFileAtomically(ignore, "*\n");
    return WriteIfChanged(suite.executable, Join({suite.kind, suite.rate, suite.cost, suite.rows,
                                                  suite.reset, Join(suite.arguments, "\n")},
                                                 "\n"));
  }
  if (!FindsItsSuite(suite) || !fs::is_regular_file(suite.executable, absent)) return;
  std::string text;
  const auto add = [&text](const char* key, const std::string& value) {
    text += fmt::format("{}={}\n", key, value);
  };
  add("name", suite.name);
  add("executable", suite.executable);
  add("source_dir", suite.source_dir);
  add("build_dir", suite.build_dir);
  add("directory", suite.directory);
  add("build_command", suite.build_command);
  add("test_filter", suite.test_filter);
  add("kind", suite.kind);
  for (const std::string& label : suite.labels) add("label", label);
  for (const std::string& word : suite.properties) add("property", word);
  for (const std::string& word : suite.arguments) add("word", word);
  for (const fs::path& file : suite.runtime_files) add("runtime_file", file);
  for (const fs::path& file : suite.libraries) add("library", file);
  WriteIfChanged(fs::weakly_canonical(suite.executable).concat(".peakgate"), text);
}

void RequireListedFiles(const Suite& suite) {
  const std::string settings = suite.source_dir / "peakgate.json";
  const auto require = [&](const char* key, const fs::path& path) {
    std::error_code absent;
    if (fs::exists(path, absent)) return;
    throw Error(R"({}: the suite {} has {} as its "{}", but that does not exist{})", settings,
                suite.name, path.lexically_proximate(suite.source_dir).string(), key,
                suite.build_command.empty()
                    ? ""
                    : fmt::format(R"( after "{}")", Printable(suite.build_command)));
  };
  require("program", suite.executable);
  require("working_dir", suite.directory);
  for (const fs::path& file : suite.libraries) require("libraries", file);
  for (const fs::path& file : suite.runtime_files) require("runtime_files", file);
  // The snapshot of a wrapper would start today's program, which would be compared with itself.
  if (suite.start == Suite::Start::kProgram && !IsCompiledProgram(suite.executable)) {
    throw Error(
        R"({}: the suite {} has {} as its "program", which is not a compiled program; for a wrapper )"
        "script, name the program that it starts",
        settings, suite.name, suite.executable.lexically_proximate(suite.source_dir).string());
  }
}

}  // namespace peakgate
