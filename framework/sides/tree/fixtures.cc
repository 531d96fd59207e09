#include "sides/tree/fixtures.h"

#include "core/system/text.h"

namespace peakgate {
namespace {

constexpr const char* kFixturesProperty = "FIXTURES_REQUIRED";
constexpr const char* kStandInTest = "peakgate_fixtures";

}  // namespace

bool NeedsFixtures(const Suite& suite) {
  return !PropertyOf(suite, kFixturesProperty).value_or("").empty();
}

// ctest finds the fixtures, and their order, for a test that needs what the suite does.
Fixtures::Fixtures(const OldProgram& program, Variables variables)
    : program_(&program), variables_(std::move(variables)) {
  const Suite& suite = program.suite;
  variables_.insert(program.secrets.begin(), program.secrets.end());
  std::string script = CMakeCall("subdirs", {suite.build_dir}) +
                       CMakeCall("add_test", {kStandInTest, suite.cmake, "-E", "true"});
  for (std::size_t i = 0; i + 1 < suite.properties.size(); i += 2) {
    if (suite.properties[i] != kFixturesProperty) continue;
    script += CMakeCall("set_tests_properties",
                        {kStandInTest, "PROPERTIES", kFixturesProperty, suite.properties[i + 1]});
  }
  WriteFileQuickly(folder_.path() / "CTestTestfile.cmake", script);
}

std::optional<std::string> Fixtures::RunCtest(const char* left_out, const Tracer* tracer) const {
  const Suite& suite = program_->suite;
  Command command{{suite.cmake.parent_path() / "ctest", "-R", fmt::format("^{}$", kStandInTest),
                   left_out, ".*", "--output-on-failure"},
                  folder_.path(),
                  variables_};
  if (!suite.configuration.empty())
    command.arguments.insert(command.arguments.end(), {"-C", suite.configuration});
  if (tracer != nullptr) tracer->Follow(command);
  const Descriptor nothing = MakeMemoryFile();
  const Descriptor output = MakeMemoryFile();
  Child child(command, {.input = nothing.get(),
                        .output = output.get(),
                        .errors = output.get(),
                        .joins = &descendants_});
  if (child.Wait().ok()) return std::nullopt;
  return TailOf(ReadMemoryFile(output));
}

std::optional<std::string> Fixtures::SetUp(const Tracer* tracer) const {
  return RunCtest("--fixture-exclude-cleanup", tracer);
}

void Fixtures::CleanUp(const Tracer* tracer) const { RunCtest("--fixture-exclude-setup", tracer); }

}  // namespace peakgate
