#include "tiny_project.h"

#include "old_output.h"

namespace peakgate {
namespace {

// Saves a trial build in each of the many runs of CMake.
constexpr const char* kSkipCompilerChecks = R"(
cmake_minimum_required(VERSION 3.22)
set(CMAKE_C_COMPILER_FORCED ON)
)";

constexpr const char* kTinyTargets = R"(
add_library(code SHARED code.c)
target_compile_definitions(code PRIVATE "USER=\"${USER_CHOICE}\"" "VALUE=\"${VALUE}\"")
add_executable(unrelated unrelated.c)
foreach(suite perf ${MORE_SUITES})
  add_executable(${suite} main.c)
  target_link_libraries(${suite} code)
  file(GENERATE
    OUTPUT "peakgate/suites/$<IF:$<BOOL:$<CONFIG>>,$<CONFIG>,default>/${suite}.peakgate"
    CONTENT "name=${suite}
executable=$<TARGET_FILE:${suite}>
source_dir=${CMAKE_SOURCE_DIR}
build_dir=${CMAKE_BINARY_DIR}
cmake=${CMAKE_COMMAND}
configuration=$<CONFIG>
library=$<TARGET_FILE:code>
${SUITE_LINES}
")
endforeach()
)";

constexpr const char* kTinyLibrary = R"(
#ifdef __OPTIMIZE__
const char* text = "fast " USER " " VALUE;
#else
const char* text = "slow " USER " " VALUE;
#endif
)";

constexpr const char* kTinyMain = R"(
#include <stdio.h>
extern const char* text;
int main(int count, char** words) {
  char line[64];
  return puts(count > 1 ? fgets(line, 64, fopen(words[1], "r")) : text) < 0;
})";

Variables VariablesWithoutFlags() {
  Variables variables = CleanVariables();
  for (const char* name : {"CFLAGS", "LDFLAGS", "CMAKE_BUILD_TYPE"}) variables.erase(name);
  return variables;
}

}  // namespace

std::string TinyProject::CommitProject(const std::string& body, const std::string& head) const {
  repository_.Write(
      "sub project/CMakeLists.txt",
      kSkipCompilerChecks + head + "\nproject(tiny LANGUAGES C)\n" + body + kTinyTargets);
  repository_.Write("sub project/code.c", kTinyLibrary);
  repository_.Write("sub project/main.c", kTinyMain);
  repository_.Write("sub project/unrelated.c", "#error only the suite is to be built\n");
  return repository_.Commit();
}

void TinyProject::Configure(const std::vector<std::string>& options, const std::string& generator) {
  Command command{
      {"cmake", "-S", project_, "-B", build_, "-G", generator}, {}, VariablesWithoutFlags()};
  command.arguments.insert(command.arguments.end(), options.begin(), options.end());
  OutputOf(command);
}

void TinyProject::ConfigureWithPreset(const std::vector<std::string>& options) {
  Command command{{"cmake", "--preset"}, project_, VariablesWithoutFlags()};
  command.arguments.insert(command.arguments.end(), options.begin(), options.end());
  OutputOf(command);
}

RebuildRequest TinyProject::RequestFor(const std::string& commit, const std::string& run_id) {
  if (!opened_) opened_ = OpenRepository(project_);

  return {.repository = opened_.get(),
          .commit = commit,
          .today = SuitesIn(build_, configuration_).front(),
          .cache = cache_,
          .cache_limit_bytes = 1e9,
          .run_id = run_id,
          .progress = [this](const std::string& line) { progress_.push_back(line); }};
}

std::string TinyProject::RebuiltOutput(const std::string& commit) {
  const RebuildRequest request = RequestFor(commit);
  const Rebuilt rebuilt = Rebuild(request);
  if (rebuilt.program) return OldOutput(*rebuilt.program, request.today);
  const std::size_t log = rebuilt.failure.find('/');
  if (log == std::string::npos) return rebuilt.failure;
  return rebuilt.failure + "\n" + TryReadFile(rebuilt.failure.substr(log)).value_or("");
}

}  // namespace peakgate
