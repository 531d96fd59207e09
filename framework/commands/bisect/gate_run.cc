#include "commands/bisect/gate_run.h"

#include <algorithm>
#include <cctype>

#include "commands/fresh_build.h"
#include "core/results/metric.h"
#include "core/system/error.h"
#include "core/system/json.h"
#include "core/system/process.h"
#include "core/system/text.h"
#include "runner/suites/suite_run.h"
#include "subjects/kinds/kinds.h"
#include "subjects/suite_command.h"

namespace peakgate::bisect {
namespace {

std::string CtestName(const ChosenTest& chosen) {
  return fmt::format("{}.{}", chosen.suite.name, chosen.test);
}

Command CtestFor(const ChosenTest& chosen, const std::string& option) {
  std::string pattern = "^";
  for (const char c : CtestName(chosen)) {
    if (std::ispunct(static_cast<unsigned char>(c)) != 0) pattern += '\\';
    pattern += c;
  }
  const Suite& suite = chosen.suite;
  Command command{.arguments = {suite.cmake.parent_path() / "ctest", option, "-R", pattern + "$"},
                  .directory = suite.build_dir};
  if (!suite.configuration.empty()) {
    command.arguments.insert(command.arguments.end(), {"-C", suite.configuration});
  }
  return command;
}

std::map<std::string, Json> CtestProperties(const ChosenTest& chosen) {
  const Captured run = RunCaptured(CtestFor(chosen, "--show-only=json-v1"));
  if (!run.status.ok()) throw Error("ctest {}:\n{}", Describe(run.status), run.errors);
  const Json list = ParseJson(run.output, "ctest's list of tests");
  std::map<std::string, Json> properties;
  for (const Json& test : list.at("tests")) {
    if (test.at("name") != CtestName(chosen)) continue;
    for (const Json& property : test.at("properties")) {
      properties[property.at("name").get<std::string>()] = property.at("value");
    }
  }
  if (!properties.contains("WORKING_DIRECTORY")) {
    throw Error("ctest has no test {} in {}; call enable_testing() in the top CMakeLists.txt",
                Printable(CtestName(chosen)), chosen.suite.build_dir.string());
  }
  return properties;
}

std::vector<std::string> ListIn(const std::map<std::string, Json>& properties, const char* name) {
  if (!properties.contains(name)) return {};
  return properties.at(name).get<std::vector<std::string>>();
}

GateRun SurroundingsFromCtest(const ChosenTest& chosen) {
  const std::map<std::string, Json> properties = CtestProperties(chosen);
  GateRun gate{.variables = CurrentVariables(),
               .directory = properties.at("WORKING_DIRECTORY").get<std::string>()};
  for (const std::string& entry : ListIn(properties, "ENVIRONMENT")) {
    const std::size_t equals = entry.find('=');
    if (equals != std::string::npos) {
      gate.variables[entry.substr(0, equals)] = entry.substr(equals + 1);
    }
  }
  gate.variables = Modified(gate.variables, ListIn(properties, "ENVIRONMENT_MODIFICATION"));
  return gate;
}

}  // namespace

ChosenTest ChooseTest(const BuildChoice& build, std::string name) {
  const MetricDescriptor* metric = MetricInKey(name);
  if (metric != nullptr) name.resize(name.rfind(" @"));
  const std::vector<Suite> suites = SuitesToRun(build, name);
  std::vector<ChosenTest> found;
  std::vector<std::string> names;
  for (const Suite& suite : suites) {
    const std::string rest =
        name.starts_with(suite.name + ".") ? name.substr(suite.name.size() + 1) : name;
    for (const std::string& test : ListTests(suite)) {
      if (rest == test || name == test) {
        found.push_back({suite, test});
      } else if (rest.starts_with(test + " [") && rest.ends_with(']')) {
        found.push_back({suite, test, rest.substr(test.size() + 2, rest.size() - test.size() - 3)});
      } else {
        continue;
      }
      names.push_back(CtestName(found.back()));
    }
  }
  if (found.empty() && IsListed(suites.front())) {
    throw Error("no suite has a test \"{}\"; this shows them: peakgate run --verbose",
                Printable(name));
  }
  if (found.empty()) {
    throw Error("no suite has a test \"{}\"; this lists them: ctest --test-dir {} -N -L perf",
                Printable(name), ShellQuote(build.build_dir.string()));
  }
  if (found.size() > 1) {
    throw Error("several suites have that test; name one of {}", Printable(Join(names, ", ")));
  }
  found.front().metric = metric;
  return found.front();
}

GateRun RunGate(const ChosenTest& chosen, const std::string& base) {
  const Command start = ListingCommand(chosen.suite);
  GateRun gate = IsListed(chosen.suite)
                     ? GateRun{.variables = start.variables, .directory = start.directory}
                     : SurroundingsFromCtest(chosen);
  const SurroundingsKeeper keeper;
  ::setenv("PEAKGATE_SKIP_UNCHANGED", "off", 1);  // the search starts from a measured time
  if (!base.empty()) ::setenv("PEAKGATE_BASE", base.c_str(), 1);
  const Stopwatch stopwatch(RealClock());
  gate.results = RunSuites({chosen.suite}, {.only_test = chosen.test}, Verbosity::kQuiet).results;
  gate.time = stopwatch.Elapsed();
  if (gate.results.empty())
    throw Error("{} gave no result; see it with: peakgate run --verbose", Printable(chosen.test));
  return gate;
}

Variables Modified(const Variables& variables, const std::vector<std::string>& modifications) {
  Variables changed = variables;
  for (const std::string& entry : modifications) {
    const std::size_t equals = entry.find('=');
    const std::size_t colon = entry.find(':', equals);
    if (colon == std::string::npos) continue;  // ctest refuses to run the test
    const std::string name = entry.substr(0, equals);
    const std::string operation = entry.substr(equals + 1, colon - equals - 1);
    const std::string value = entry.substr(colon + 1);
    std::string& text = changed[name];
    std::string separator;
    if (!text.empty() && operation.starts_with("path_list")) separator = ":";
    if (!text.empty() && operation.starts_with("cmake_list")) separator = ";";
    if (operation == "set") {
      text = value;
    } else if (operation.ends_with("_append")) {
      text += separator + value;
    } else if (operation.ends_with("_prepend")) {
      text.insert(0, value + separator);
    } else if (operation == "reset" && variables.contains(name)) {
      text = variables.at(name);
    } else {
      changed.erase(name);
    }
  }
  return changed;
}

}  // namespace peakgate::bisect
