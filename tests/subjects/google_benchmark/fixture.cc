// A user's Google Benchmark program. A scratch project gives it the three functions below.
#include <benchmark/benchmark.h>
#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>

std::uint64_t Work();
int SleepMicroseconds();
bool Breaks();

namespace {

void Spin(benchmark::State& state) {
  while (state.KeepRunning()) benchmark::DoNotOptimize(Work());
  state.SetBytesProcessed(4096 * state.iterations());
  state.counters["FLOPS"] = {1000, benchmark::Counter::kIsIterationInvariantRate};
}

// Its CPU time hardly shows the sleep.
void Nap(benchmark::State& state) {
  if (std::getenv("PAUSES_EARLY") != nullptr) {
    state.PauseTiming();
    state.ResumeTiming();
  }
  while (state.KeepRunning()) {
    for (int i = 0; i < 100000; ++i) benchmark::DoNotOptimize(i);
    if (SleepMicroseconds() > 0) ::usleep(SleepMicroseconds());
  }
}

void Fragile(benchmark::State& state) {
  if (Breaks()) state.SkipWithError("the input is gone");
  while (state.KeepRunning()) state.SetIterationTime(0.001);
}

void Crash(benchmark::State& state) {
  if (Breaks()) std::_Exit(3);
  while (state.KeepRunning()) state.SetIterationTime(0.001);
}

// NOLINTBEGIN
BENCHMARK(Spin)->Name("Spin<a::b, c[1]*(x+y)>")->Arg(-1);
BENCHMARK(Nap);
BENCHMARK(Fragile)->UseManualTime()->Repetitions(2)->ReportAggregatesOnly();
BENCHMARK(Crash)->UseManualTime();
BENCHMARK(Crash)->UseManualTime();
// NOLINTEND

}  // namespace

int main(int argc, char** argv) {
  std::printf("process %d starts\n", ::getpid());
  std::fflush(stdout);
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
  std::printf("goodbye\n");
  return 0;
}
