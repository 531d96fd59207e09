#pragma once

#include <string>
#include <vector>

#include "core/results/result.h"
#include "core/system/process.h"
#include "machine/gpu/gpu_facts.h"
#include "machine/gpu/stand_ins/datasheet_gpus.h"
#include "machine/gpu/stand_ins/simulated_host.h"
#include "machine/gpu/survey.h"

namespace peakgate {

// How a run of the suite in tests/machine/gpu/fixture ended.
struct FixtureRun {
  int code = 0;  // 128 and up for a signal
  std::string text;
  std::vector<Result> results;
  std::vector<GpuFacts> kept;  // of each GPU that was put under load

  // Throws Error unless there is exactly one.
  const Result& result() const;
  // The one result's verdict and whole message, as in "fail: Gpu.Copy reaches ...".
  std::string Said() const;
};

// A host with these GPUs, for programs that run with variables(): stand-ins for libcudart,
// libamdhip64 and libnvidia-ml, and a sysfs tree.
//
// A card shows `before` until it is put to work, and then `under_load`; with no utilisation there,
// it reports the simulated one. It copies at 85% of its datasheet and of its link. In
// exclusive-process mode it admits one process, and none if it lists another. A vendor whose stack
// is missing, or has no version, has no driver.
class StandInHost {
 public:
  explicit StandInHost(const GpuFacts& facts);
  explicit StandInHost(const GpuDevice& device, int count = 1)
      : StandInHost(HostWith(std::vector(static_cast<std::size_t>(count), device))) {}
  StandInHost(const StandInHost&) = delete;
  StandInHost& operator=(const StandInHost&) = delete;
  ~StandInHost();

  // To add to a program's own, which must hold no visibility variable but those wanted.
  Variables variables() const;
  // For reading the host from this process.
  GpuSources sources() const;
  fs::path root() const { return folder_.path() / "root"; }

  // Changes take effect at once, but for those that sysfs shows.
  stand_in::Host& simulation() const { return *host_; }
  stand_in::Card& card(int i = 0) const { return host_->cards.at(i); }

  // Runs tests of the fixture that is built for the first card's vendor, in a folder of their own.
  // `settings` is the text of its peakgate.json.
  FixtureRun RunFixture(const std::string& filter, const Variables& extra = {},
                        const std::string& settings = "") const;

 private:
  TemporaryFolder folder_;
  Descriptor state_ = MakeMemoryFile();
  Variables visibility_;
  stand_in::Host* host_;
};

// Whether the vendor's toolkit was found, and so its stand-in and its fixture were built.
bool HasStandIn(Vendor vendor);

// The same run on whatever libraries `variables` lead to.
FixtureRun RunGpuFixture(Vendor vendor, const std::string& filter, Variables variables,
                         const std::string& settings = "");

}  // namespace peakgate
