#pragma once

#include "core/system/text.h"
#include "end_to_end/consumer.h"
#include "machine/lock/machine_lock.h"

// Projects that have only a peakgate.json.
namespace peakgate {

// Debian's, which has pytest-benchmark.
inline constexpr const char* kPython = "/usr/bin/python3";

class Listed : public testing::Test {
 protected:
  Listed() {
    for (const char* name : {"CMakeLists.txt", "engine.h", "engine.cc", "engine_settings.h"})
      fs::remove(project_.source() / name);
  }

  void Write(const Variables& files) const {
    for (const auto& [name, content] : files)
      project_.Write(name, ReplaceAll(content, "PYTHON3", kPython));
  }

  std::string Commit(const Variables& files) const {
    Write(files);
    return project_.repository().Commit();
  }

  Ran Tool(const Words& arguments, const Variables& extra = {}) const {
    Command command = project_.ToolCommand(arguments, extra);
    command.arguments.resize(command.arguments.size() - 2);  // it needs no --build-dir
    command.directory = project_.source();
    return RunToEnd(command);
  }

  // The commits since `base` are lost, as on a fresh runner.
  void Squash(const std::string& base) const {
    repository().Git({"reset", "--soft", base});
    repository().Commit();
    repository().Git({"reflog", "expire", "--expire=now", "--all"});
    repository().Git({"gc", "--quiet", "--prune=now"});
    project_.EmptyCache();
  }

  Ran Against(const std::string& base) const {
    return Tool({"run", "--verbose"}, {{"PEAKGATE_BASE", base}});
  }
  std::string Untracked() const { return project_.repository().Git({"status", "--short"}); }
  const ScratchRepository& repository() const { return project_.repository(); }
  const fs::path& source() const { return project_.source(); }
  const fs::path& outside() const { return project_.repository().outside(); }
  void SetTolerance(const std::string& share) { project_.Set("PEAKGATE_TOLERANCE", share); }
  void SkipTheLock() { project_.Set(kLockHeldVariable, "1"); }

 private:
  Consumer project_{{.start = false}};
};

// No neighbour can disturb a printed cost, so these need not wait for the machine's lock.
class ListedCosts : public Listed {
 protected:
  ListedCosts() { SkipTheLock(); }
};

}  // namespace peakgate
