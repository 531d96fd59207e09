#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>

// Tidies up after Ctrl-C, `kill -9` or a crash, where no destructor runs. The janitor is a fork of
// this process that waits for its end, and exists only while there is something to tidy.
namespace peakgate {

// For a program's main. Without it, a CleanUpOnKill does nothing.
void EnableJanitor();

// Has the janitor call `task(argument)` if this process ends while the object lives.
class CleanUpOnKill {
 public:
  using Task = void (*)(const std::string& argument);

  CleanUpOnKill(Task task, const std::string& argument);
  CleanUpOnKill(const CleanUpOnKill&) = delete;
  CleanUpOnKill& operator=(const CleanUpOnKill&) = delete;
  ~CleanUpOnKill();

 private:
  std::uint64_t number_ = 0;  // 0 where there is no janitor
};

// A process's standard streams stay.
void CloseAllFilesBut(std::initializer_list<int> kept);

}  // namespace peakgate
