#include "client/event_counter.h"

#include <glob.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <set>
#include "base/small_files.h"
#include "base/tasks.h"

namespace peakgate {
namespace {

struct CounterReading {
  std::uint64_t count = 0;
  std::uint64_t time_enabled = 0;
  std::uint64_t time_running = 0;
};

CounterReading ReadCounter(const Descriptor& counter) {
  CounterReading reading;
  return ::read(counter.get(), &reading, sizeof reading) == sizeof reading ? reading
                                                                           : CounterReading();
}

}  // namespace

EventCounter::EventCounter(std::uint32_t type, const std::vector<std::uint64_t>& events)
    : events_(events.size()) {
  perf_event_attr wanted{};
  wanted.size = sizeof wanted;
  wanted.type = type;
  wanted.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
  wanted.disabled = wanted.inherit = wanted.exclude_kernel = wanted.exclude_hv = 1;
  for (const pid_t thread : OwnThreads()) {
    for (const std::uint64_t event : events) {
      wanted.config = event;
      counters_.emplace_back(static_cast<int>(
          ::syscall(SYS_perf_event_open, &wanted, thread, -1, -1, PERF_FLAG_FD_CLOEXEC)));
      if (!counters_.back() && errno != ESRCH) error_ = errno;
    }
  }
}

std::vector<std::uint64_t> InstructionEvents(const std::string& devices) {
  constexpr unsigned kShiftOfUnit = 32;
  std::vector<std::uint64_t> events;
  glob_t found{};
  ::glob((devices + "/*/events/inst*").c_str(), 0, nullptr, &found);
  std::set<std::string> units;
  for (std::size_t i = 0; i < found.gl_pathc; ++i) {
    const std::string path = found.gl_pathv[i];
    units.insert(path.substr(0, path.rfind("/events/")));
  }
  ::globfree(&found);
  for (const std::string& unit : units) {
    const auto type = std::strtoull(ReadSmallFile(unit + "/type").c_str(), nullptr, 10);
    if (!ReadSmallFile(unit + "/cpus").empty())
      events.push_back(type << kShiftOfUnit | PERF_COUNT_HW_INSTRUCTIONS);
  }
  if (events.size() < 2) return {PERF_COUNT_HW_INSTRUCTIONS};
  return events;
}

EventCounter EventCounter::OfInstructions() {
  return {PERF_TYPE_HARDWARE, InstructionEvents("/sys/bus/event_source/devices")};
}

void EventCounter::Start() const {
  for (const Descriptor& counter : counters_) ::ioctl(counter.get(), PERF_EVENT_IOC_ENABLE, 0);
}

void EventCounter::Stop() const {
  for (const Descriptor& counter : counters_) ::ioctl(counter.get(), PERF_EVENT_IOC_DISABLE, 0);
}

double EventCounter::Read() const {
  double count = 0;
  for (const Descriptor& counter : counters_)
    count += static_cast<double>(ReadCounter(counter).count);
  return count;
}

std::string EventCounter::WhyNot() const {
  if (error_ == EACCES || error_ == EPERM) {
    return "the system forbids the CPU's counters (see kernel.perf_event_paranoid)";
  }
  if (error_ != 0) return "this machine exposes no hardware performance counters";
  for (std::size_t first = 0; first < counters_.size(); first += events_) {
    std::uint64_t enabled = UINT64_MAX;
    std::uint64_t running = 0;
    for (std::size_t i = first; i < first + events_; ++i) {
      const CounterReading reading = ReadCounter(counters_[i]);
      enabled = std::min(enabled, reading.time_enabled);
      running += reading.time_running;
    }
    // As where other programs want the counters too.
    if (running < enabled) return "the CPU's counter ran only part of the time";
  }
  return "";
}

}  // namespace peakgate
