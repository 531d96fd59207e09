#include <fmt/format.h>

#include <fstream>

#include "commands/commands.h"
#include "core/system/error.h"
#include "core/system/paths.h"
#include "core/system/text.h"
#include "diagnosis/doctor_file.h"
#include "diagnosis/examination.h"
#include "diagnosis/modules.h"
#include "reports/findings/words.h"
#include "reports/table.h"
#include "store/packages/python_environment.h"
#include "store/project/project.h"

namespace peakgate {
namespace {

// A bare name that is no file here is sought in PATH, as a shell would.
fs::path LocateBinary(const std::string& name) {
  std::error_code ignored;
  if (name.find('/') != std::string::npos || fs::exists(name, ignored)) return name;
  for (const std::string& folder : Split(GetVariable("PATH").value_or(""), ':')) {
    if (fs::is_regular_file(fs::path(folder) / name, ignored)) return fs::path(folder) / name;
  }
  return name;
}

// A script that a package has installed, such as pytest, stands for its environment's Python.
fs::path WithoutScript(const fs::path& file) {
  const fs::path environment = EnvironmentOfProgram(fs::absolute(file));
  const fs::path python = environment / "bin/python";
  std::string start(2, '\0');
  if (!environment.empty() && fs::is_regular_file(file) && PathExists(python))
    std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start));
  return start == "#!" ? python : file;
}

Suite SuiteToExamine(const std::string& binary) {
  const fs::path file = WithoutScript(LocateBinary(binary));
  Suite suite = SuiteOf(file);
  // The suite file names the place where it was built, and both may have been copied.
  suite.executable = fs::absolute(file);
  std::error_code ignored;
  if (!fs::is_directory(suite.source_dir, ignored)) suite.source_dir = fs::current_path();
  return suite;
}

// The doctor uses no cache, so it also serves a user with no home folder to hold one.
Settings SettingsForDoctor(const fs::path& source_dir) {
  fs::path root = source_dir;
  try {
    if (const auto repository = OpenRepository(source_dir)) root = repository->Root();
  } catch (const Error&) {
    root = source_dir;  // as for the assertions, the folder stands alone
  }
  Variables variables = CurrentVariables();
  variables["XDG_CACHE_HOME"] = "/nonexistent";
  return LoadSettings(source_dir, root, variables);
}

std::string DescribeCode(const ModuleFacts& module) {
  std::vector<std::string> parts;
  if (!module.compiler.empty()) parts.push_back(module.compiler);
  if (module.code.functions > 0) {
    parts.emplace_back(IsUnoptimized(module) ? "not optimised" : "optimised");
    parts.emplace_back(NameOf(module.code.isa));
  }
  parts.insert(parts.end(), module.instrumentation.begin(), module.instrumentation.end());
  std::set<std::string> targets;
  for (const GpuCode& code : module.gpu_code)
    targets.insert(code.targets.begin(), code.targets.end());
  if (!targets.empty())
    parts.push_back("GPU code for " + Join({targets.begin(), targets.end()}, " "));
  return parts.empty() ? NameOf(module) : fmt::format("{}: {}", NameOf(module), Join(parts, ", "));
}

void AddMachineRows(const Facts& facts, const Environment& environment, std::vector<Row>& rows) {
  const HostFacts& host = facts.host;
  rows.push_back({"cpu", fmt::format("{}; {}", host.machine.cpu_model,
                                     Join(host.machine.instruction_sets, " "))});
  rows.push_back({"usable cores",
                  fmt::format("{}{}", host.machine.usable_cores,
                              host.cpu_quota ? fmt::format(" (a quota of {:.3g}, with {} visible)",
                                                           *host.cpu_quota, host.visible_cpus)
                                             : "")});
  rows.push_back({"memory", FormatBytes(static_cast<double>(host.machine.memory_bytes))});
  if (!host.governor.empty()) rows.push_back({"governor", host.governor});
  rows.push_back({"system", Join(Split(host.system + "\n" + host.kernel, '\n'), ", ")});
  rows.push_back({"container", host.container});
  for (const GpuDevice& device : facts.gpus.devices) {
    rows.push_back(
        {"gpu", Describe(device.attributes) +
                    (device.hidden_by.empty() ? "" : ", hidden by " + device.hidden_by)});
  }
  if (facts.gpus.devices.empty()) {
    rows.push_back({"gpu", "none"});
  } else if (!environment.gpu_driver.empty()) {
    rows.push_back({"gpu driver", environment.gpu_driver});
  }
  for (const auto& [name, value] : facts.variables) {
    rows.push_back({"variable", fmt::format("{}={}", name, value)});
  }
}

void AddProgramRows(const ProgramFacts& program, const Environment& environment,
                    std::vector<Row>& rows) {
  if (!program.is_machine_default) {
    const ModuleFacts& subject = program.modules.front();
    rows.push_back({subject.is_program ? "program" : "library", DescribeCode(subject)});
    if (!environment.flags.empty()) rows.push_back({"flags", environment.flags});
    int system_libraries = 0;
    for (const ModuleFacts& module : program.modules) {
      if (&module == &subject) continue;
      if (module.origin == Origin::kSystem) {
        ++system_libraries;
      } else {
        rows.push_back({"links", DescribeCode(module)});
      }
    }
    if (system_libraries > 0)
      rows.push_back({"links", fmt::format("{} of the system's", system_libraries)});
  }
  if (!environment.packages.empty())
    rows.push_back({"packages", fmt::format("{}; --json lists them", environment.packages.size())});
  rows.push_back({program.is_machine_default ? "default blas" : "blas",
                  environment.blas_kernel.empty()
                      ? environment.blas
                      : fmt::format("{}, {} kernel", environment.blas, environment.blas_kernel)});
  for (const MissingLibrary& library : program.missing_libraries) {
    rows.push_back({"not found", fmt::format("{}, which {} needs; it was not examined",
                                             library.name, library.needed_by)});
  }
  for (const ModuleFacts& module : program.modules) {
    if (!module.openmp_runtime.empty()) rows.push_back({"openmp", NameOf(module)});
    for (const std::string& note : module.notes) {
      rows.push_back({"not judged", fmt::format("{}: {}", NameOf(module), note)});
    }
  }
}

std::string FindingsAsText(const std::vector<ResultFinding>& findings) {
  std::string text;
  int serious = 0;
  int waived = 0;
  for (const ResultFinding& finding : findings) {
    std::vector<Row> rows = {{"", "cause", finding.cause}, {"", "fix", finding.fix}};
    if (!finding.waiver.empty()) {
      rows.push_back({"", "waived", finding.waiver});
      ++waived;
    } else if (finding.serious) {
      ++serious;
    }
    const char* severity = finding.serious ? "serious" : "note";
    text += fmt::format("\n[{}] {}\n{}", finding.id, finding.waiver.empty() ? severity : "waived",
                        FormatTable(rows));
  }
  if (findings.empty()) return "\nNo finding.\n";
  const auto notes = std::ssize(findings) - serious - waived;
  return fmt::format("{}\n{}{}{}.\n", text,
                     serious == 0 ? "No serious finding" : FormatCount(serious, "serious finding"),
                     notes == 0 ? "" : ", " + FormatCount(notes, "note"),
                     waived == 0 ? "" : fmt::format(", {} waived", waived));
}

}  // namespace

int RunDoctor(const std::optional<std::string>& binary, bool as_json) {
  const std::optional<Suite> suite = binary ? std::optional(SuiteToExamine(*binary)) : std::nullopt;
  const Settings settings = SettingsForDoctor(suite ? suite->source_dir : fs::current_path());
  // As ctest would run it.
  Variables variables = suite ? DeclaredVariables(*suite) : Variables();
  variables.merge(CurrentVariables());
  const Facts facts = CollectForDoctor(suite, variables);
  Findings findings = DiagnoseForDoctor(facts);
  ApplyWaivers(settings.waivers, findings);
  const Environment environment = EnvironmentForDoctor(suite, facts);
  if (as_json) {
    fmt::print("{}",
               FormatDoctorFile(suite ? suite->name : "", facts, environment, Worded(findings)));
  } else {
    std::vector<Row> rows;
    AddMachineRows(facts, environment, rows);
    AddProgramRows(facts.program, environment, rows);
    fmt::print("{}{}", FormatTable(rows), FindingsAsText(Worded(findings)));
  }
  return AnyNeedsAction(findings) ? kExitFailure : kExitFine;
}

}  // namespace peakgate
