#include "client/tracer.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <atomic>
#include <cstring>
#include <thread>

#include "core/system/error.h"
#include "diagnosis/profiling/function_names.h"
#include "diagnosis/profiling/hotspots.h"
#include "subjects/gtest/spinning.h"

namespace peakgate {
namespace {

struct Traced {
  Trace trace;
  std::vector<Hotspot> hotspots;

  double ShareOf(const std::string& owner, const std::string& inside = "") const {
    double share = 0;
    for (const Hotspot& hotspot : hotspots) {
      const bool matches =
          hotspot.owner.ends_with(owner) && hotspot.inside.find(inside) != std::string::npos;
      share += matches ? hotspot.share : 0;
    }
    return share;
  }
};

Traced TraceOf(const Workload& workload) {
  static Symbols symbols;
  Sampler sampler(workload.description(), RealClock());
  Traced traced{DecodeTrace(TraceWorkload(sampler, Seconds(0.15)))};
  traced.hotspots = FindHotspots(
      traced.trace, [](const fs::path& /*file*/) { return false; }, symbols);
  return traced;
}

void BriefNap() { ::usleep(2000); }
void LongNap() { ::usleep(30000); }

void Churn() {
  for (int i = 0; i < 500000; ++i) DoNotOptimize(i);
}

void ClearBuffer(std::vector<char>& buffer) { std::memset(buffer.data(), 1, buffer.size()); }

TEST(Tracer, SleepsKeepTheirLengthAndGoToTheirCallers) {
  const Traced traced = TraceOf(Workload([] {
    BriefNap();
    LongNap();
  }));
  EXPECT_GT(traced.trace.seconds, 0.015);
  EXPECT_GT(traced.ShareOf("LongNap", "waiting in"), 0.6);
  EXPECT_GT(traced.ShareOf("BriefNap", "waiting in"), 0);
}

TEST(Tracer, LibraryTimeGoesToItsCallerAndResetIsLeftOut) {
  std::vector<char> buffer(8 << 20);
  const Traced traced = TraceOf(Workload([&] { ClearBuffer(buffer); }).Reset(Churn));
  EXPECT_GT(traced.ShareOf("ClearBuffer", "in "), 0.8);
  EXPECT_EQ(traced.ShareOf("Churn"), 0);
  EXPECT_EQ(traced.trace.threads, 1);
}

TEST(Tracer, TimeGoesToTheThreadThatTheCallerWaitsFor) {
  // Far longer than a thread takes to start, also on a busy machine.
  const auto work = [] {
    for (int i = 0; i < 150; ++i) Churn();
  };
  EXPECT_GT(TraceOf(Workload([&] { std::thread(work).join(); })).ShareOf("Churn"), 0.5);
  EXPECT_GT(TraceOf(Workload([] { std::thread(LongNap).join(); })).ShareOf("LongNap"), 0.5);
}

TEST(Tracer, ThreadThatOnlySpinsGetsNoneOfTheTime) {
  const std::jthread spinner([](const std::stop_token& stop) {
    while (!stop.stop_requested()) ::sched_yield();
  });
  const Traced traced = TraceOf(Workload(Churn));
  EXPECT_GT(traced.ShareOf("Churn"), 0.75);
  EXPECT_GT(traced.trace.spinning, 0.25);
  EXPECT_EQ(traced.trace.threads, 2);
}

#if defined(__x86_64__)
// Moves the stack pointer without telling the unwinder, as OpenBLAS's kernels do.
extern "C" void MisleadUnwinder();
asm(".pushsection .text\n"
    ".type MisleadUnwinder, @function\n"
    "MisleadUnwinder: .cfi_startproc\n"
    "  push $0x1234\n"
    "  mov $1000000, %eax\n"
    "1: dec %eax\n"
    "  jnz 1b\n"
    "  pop %rax\n"
    "  ret\n"
    ".cfi_endproc\n"
    ".size MisleadUnwinder, . - MisleadUnwinder\n"
    ".popsection");

TEST(Tracer, WrongUnwindTableDoesNoHarm) {
  EXPECT_GT(TraceOf(Workload([] { MisleadUnwinder(); })).ShareOf("MisleadUnwinder"), 0.8);
}
#endif

TEST(Tracer, WaitForACpuIsNotLaidOnTheCodeThatWasInterrupted) {
  const auto stack_in = [](void (*function)()) {
    return CapturedStack{
        .done = true, .depth = 1, .addresses = {reinterpret_cast<std::uintptr_t>(function)}};
  };
  const CapturedStack interrupted = stack_in(Churn);
  const CapturedStack other = stack_in(LongNap);
  std::vector<Moment> moments = {{{&other}}, {{&interrupted}}};
  moments.insert(moments.end(), 30, Moment{{.stack = &interrupted, .is_repeat = true}});
  const Trace trace = SumUp(moments);
  EXPECT_EQ(trace.samples, 2);
  ASSERT_EQ(trace.stacks.size(), 2);
  EXPECT_EQ(trace.stacks[0].share, 0.5);
}

TEST(Tracer, SpinningThatOnlyTheTraceHadIsDiscounted) {
  Trace trace{.stacks = {{.share = 0.05}, {.share = 0.95, .all_spin = true}},
              .samples = 1000,
              .seconds = 10,
              .spinning = 0.97};
  EXPECT_EQ(DiscountSpinning(trace, 9), 1);
  EXPECT_EQ(trace.spinning, 0.97);
  EXPECT_NEAR(DiscountSpinning(trace, 1), 0.1, 1e-9);
  EXPECT_NEAR(trace.stacks[0].share, 0.5, 1e-9);
  EXPECT_NEAR(trace.stacks[1].share, 0.5, 1e-9);
  EXPECT_NEAR(trace.samples, 100, 1);
  EXPECT_EQ(trace.spinning, 0);
}

TEST(Tracer, DamagedTraceIsAnError) {
  const Trace trace{.files = {"/a"}, .stacks = {{{{0, 16}}, true, 1, true}}, .samples = 3};
  const std::string text = EncodeTrace(trace);
  EXPECT_EQ(DecodeTrace(text).stacks.at(0).frames.at(0).address, 16U);
  EXPECT_EQ(EncodeTrace(DecodeTrace(text)), text);
  EXPECT_THROW(DecodeTrace(EncodeTrace({.stacks = trace.stacks})), BasicError);
  EXPECT_THROW(DecodeTrace(EncodeTrace(trace).substr(0, 30)), BasicError);
}

TEST(SymbolFile, FileThatIsMissingForeignOrCutOffHasNoNames) {
  const TemporaryFolder folder;
  WriteFileAtomically(folder.path() / "text", "#!/bin/sh\n");
  WriteFileAtomically(folder.path() / "cut", ReadFile("/bin/sh").substr(0, 3000));
  for (const char* name : {"missing", "text", "cut", "."}) {
    SymbolFile file(folder.path() / name);
    EXPECT_EQ(file.FunctionAt(0x5000).name, "") << name;
    EXPECT_FALSE(file.SourceAt(0x5000)) << name;
  }
}

TEST(FunctionNames, LoseWhatChangesWhileTheFunctionStays) {
  const std::pair<const char*, const char*> cases[] = {
      {"f", "f"},
      {"dgemm_kernel_HASWELL", "dgemm_kernel_HASWELL"},
      {"_ZN12_GLOBAL__N_18ChecksumEi.constprop.0", "Checksum"},
      {"_ZNK2ns6MatrixIdE5SolveERKS1_", "ns::Matrix::Solve"},
      {"_Z3SumIfET_PKS0_m.cold", "Sum"},
      {"_ZN1AlsEi", "A::operator<<"},
      {"_Znwm", "operator new"},
      {"_ZZ4mainENKUlvE_clEv", "main::{lambda#1}::operator()"},
      {"_ZN1A4NameB5cxx11Ev", "A::Name"},
      {"_Z(((", "_Z"}};
  for (const auto& [symbol, name] : cases) EXPECT_EQ(ShortFunctionName(symbol), name);
}

}  // namespace
}  // namespace peakgate
