#include "commands/why/environment/audit.h"

#include <unistd.h>

#include <algorithm>

#include "core/system/error.h"
#include "core/system/text.h"
#include "observe/preload/audit/settings.h"
#include "observe/preloading.h"

namespace peakgate::why {
namespace {

std::string TextOfAssignment(const Assignments::value_type& assignment) {
  const auto& [name, value] = assignment;
  return value ? name + "=" + *value : name;
}

}  // namespace

void AddAudit(const fs::path& bytecode, Variables& variables) {
  const fs::path library = OwnLibrary(kAuditLibrary);
  if (library.empty()) throw Error("{} is missing; install peakgate again", kAuditLibrary);
  if (library.native().find(':') != std::string::npos)
    throw Error("{}: the loader takes no path with a colon", Printable(library.native()));
  variables["LD_AUDIT"] = library;
  variables["PYTHONPYCACHEPREFIX"] = bytecode;
}

StartLog::StartLog(Variables& variables) {
  variables[kStartLogVariable] = fmt::format("/proc/{}/fd/{}", ::getpid(), file_.get());
}

std::vector<ProcessStart> StartLog::Read() const {
  const std::string bytes = ReadMemoryFile(file_);
  std::vector<ProcessStart> starts;
  std::map<pid_t, std::pair<std::size_t, double>> running;  // its place, and since when
  for (std::string_view log = bytes; !log.empty();) {
    const std::vector<std::string> head = Split(TakeField(log, '\0'), ' ');
    const auto number = [&](std::size_t i) {
      return i < head.size() ? ParseNumber(head[i]).value_or(0) : 0;
    };
    const auto pid = static_cast<pid_t>(number(1));
    if (head.empty() || head[0] != "S") {
      if (const auto ended = running.extract(pid))
        starts[ended.mapped().first].lifetime = Seconds(1e-9 * (number(2) - ended.mapped().second));
      continue;
    }
    running[pid] = {starts.size(), number(3)};
    ProcessStart& start = starts.emplace_back(ProcessStart{pid, static_cast<pid_t>(number(2))});
    start.program = TakeField(log, '\0');
    start.directory = TakeField(log, '\0');
    for (int i = 0; i < number(4) && !log.empty(); ++i)
      start.arguments.emplace_back(TakeField(log, '\0'));
    for (int i = 0; i < number(5) && !log.empty(); ++i) {
      const std::string entry(TakeField(log, '\0'));
      if (const std::size_t equals = entry.find('='); equals != std::string::npos && equals > 0)
        start.variables.emplace(entry.substr(0, equals), entry.substr(equals + 1));
    }
  }
  return starts;
}

Assignments AssignmentsBetween(const Variables& from, const Variables& to) {
  Assignments assignments;
  for (const auto& [name, value] : from) {
    if (!to.contains(name)) assignments[name] = std::nullopt;
  }
  for (const auto& [name, value] : to) {
    if (!from.contains(name) || from.at(name) != value) assignments[name] = value;
  }
  return assignments;
}

void AddRedirect(Redirect redirect, Variables& variables) {
  redirect.assignments["LD_AUDIT"] = GetVariable("LD_AUDIT");
  variables[kJobVariable] = redirect.program;
  variables[kLaunchersVariable] = std::to_string(redirect.launchers < 9 ? redirect.launchers : 9);
  variables[kReplacementVariable] = redirect.replacement;
  std::map<std::string, std::size_t> numbers;
  const auto add = [&](const char* variable, const Assignments& assignments) {
    for (const auto& assignment : assignments) {
      const std::size_t number = numbers.emplace(assignment.first, numbers.size()).first->second;
      variables[fmt::format("{}{}", variable, number)] = TextOfAssignment(assignment);
    }
  };
  add(kWhenVariable, redirect.early);
  add(kSetVariable, redirect.assignments);
  variables[kAssignmentsVariable] = std::to_string(numbers.size());
}

}  // namespace peakgate::why
