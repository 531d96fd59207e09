// The GPU kernels in a file, which is read and never run.

#include <algorithm>
#include <cmath>

#include "diagnosis/kernels/kernel_files.h"
#include "diagnosis/kernels/kernel_pairs.h"
#include "subjects/kind.h"

namespace peakgate {
namespace {

Observation ObservationOf(const KernelList& list) {
  return {.amount = static_cast<double>(KernelsByName(list).size()),
          .per = "in all",
          .unknowns = UnknownsOf(list)};
}

class KernelPairs final : public PairSource {
 public:
  KernelPairs(const KernelList& before, const KernelList& after)
      : found_{CompareKernels(before, after), before.compilers, after.compilers},
        before_(ObservationOf(before)),
        after_(ObservationOf(after)) {}

  bool Begin(Comparison& comparison) override {
    comparison.schedule = Schedule::kCounted;
    comparison.old_side = before_;
    comparison.new_side = after_;
    comparison.kernels = found_;
    return true;
  }

  bool Add(Comparison& comparison) override {
    const double value = std::log1p(std::count_if(found_.changes.begin(), found_.changes.end(),
                                                  std::mem_fn(&KernelChange::IsRegression)));
    comparison.pairs.push_back({value, value});
    return true;
  }

 private:
  KernelComparison found_;
  Observation before_;
  Observation after_;
};

class KernelSubject final : public Subject {
 public:
  explicit KernelSubject(const Command& today)
      : Subject(kKernelMetric, today), today_(RequireKernels(today.arguments.front())) {}

  std::uint64_t RunTrial(const Side& /*side*/, const Trial& /*trial*/) override { return 0; }
  Observation Observe(const Budget& /*budget*/) override { return ObservationOf(today_); }

  std::unique_ptr<PairSource> StartPairs(const Side& old_side, const Side& new_side,
                                         const PairOptions& /*options*/) override {
    return std::make_unique<KernelPairs>(KernelsOf(old_side), KernelsOf(new_side));
  }

  SoloRuns MeasureAlone(const Side& side, const Budget& /*budget*/) override {
    const Observation seen = ObservationOf(KernelsOf(side));
    return {{.processes = 1, .cores = 1, .kernels = static_cast<int>(seen.amount)}, seen};
  }

 private:
  KernelList KernelsOf(const Side& side) const {
    return IsToday(side) ? today_ : ReadKernels({side.command.arguments.front()});
  }

  KernelList today_;
};

std::unique_ptr<Subject> OpenKernels(const Project& /*project*/, const WorkloadChoice& /*choice*/,
                                     const Command& today) {
  return std::make_unique<KernelSubject>(today);
}

}  // namespace

constinit const SuiteKind kKernelCheckKind = {.name = "kernel_check",
                                              .noun = "kernel check",
                                              .assertion = "KERNEL_CHECK",
                                              .open = OpenKernels};

}  // namespace peakgate
