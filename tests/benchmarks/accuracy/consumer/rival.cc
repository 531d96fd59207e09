#include <benchmark/benchmark.h>

#include "workloads.h"

// The same workloads under Google Benchmark.
int main(int argc, char** argv) {
  for (const std::string& name : accuracy::WorkNames()) {
    // The set-up is done once, and only for a workload that the filter selects.
    const auto run = [name, work = accuracy::Work()](benchmark::State& state) mutable {
      if (!work) work = accuracy::MakeWork(name);
      while (state.KeepRunning()) benchmark::DoNotOptimize(work());
    };
    // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): the registry owns it
    benchmark::RegisterBenchmark(name.c_str(), run)->UseRealTime();
  }
  benchmark::Initialize(&argc, argv);
  return benchmark::RunSpecifiedBenchmarks() == 0 ? 1 : 0;
}
