#include "peakgate/workload.h"

#include <gtest/gtest.h>

#include <memory>
#include <string>
#include <vector>

namespace peakgate {
namespace {

int free_function_calls = 0;
void FreeFunction() { ++free_function_calls; }

TEST(Workload, RunsNothingUntilAskedAndThenAsOftenAsAsked) {
  int calls = 0;
  const Workload workload([&] { return std::string(++calls, 'x'); });
  EXPECT_EQ(calls, 0);
  workload.description().body(7);
  EXPECT_EQ(calls, 7);
}

TEST(Workload, TakesGpusSinglyInBracesAndAsAVector) {
  Workload workload(FreeFunction);
  EXPECT_FALSE(workload.description().gpus);
  EXPECT_EQ(workload.On(Gpu(3)).description().gpus->at(0).index(), 3);
  EXPECT_EQ(workload.On({Gpu(2)}).description().gpus->size(), 1U);
  EXPECT_EQ(workload.On({Gpu(0), Gpu(1)}).description().gpus->size(), 2U);
  EXPECT_EQ(workload.On(std::vector<Gpu>(4)).description().gpus->size(), 4U);
  EXPECT_TRUE(workload.Stream(nullptr).description().stream) << "the default stream";
}

TEST(Workload, TakesAFunctionAndAMoveOnlyCallable) {
  const int before = free_function_calls;
  const Workload of_function(FreeFunction);
  of_function.description().body(2);
  EXPECT_EQ(free_function_calls, before + 2);

  int seen = 0;
  const Workload first([&seen, state = std::make_unique<int>(0)] { seen = ++*state; });
  const Workload second = Workload(first).Name("shares the state");
  first.description().body(1);
  second.description().body(1);
  EXPECT_EQ(seen, 2);
}

TEST(Workload, AChainOnATemporaryOutlivesItsStatement) {
  const auto& workload = Workload([] {}).Name("a").Flops<float>(2).Bytes(3, Level::kL2).Threads(4);
  const internal::Description& description = workload.description();
  EXPECT_EQ(description.name, "a");
  EXPECT_EQ(description.flops, 2);
  EXPECT_EQ(description.precision, Precision::kFp32);
  EXPECT_EQ(description.level, Level::kL2);
  EXPECT_EQ(description.threads, 4);
}

TEST(Workload, AChainOnAVariableChangesIt) {
  Workload workload([] {});
  workload.Items(5).ColdCache();
  EXPECT_EQ(workload.description().items, 5);
  EXPECT_TRUE(workload.description().cold_cache);
}

TEST(DoNotOptimize, LeavesEveryKindOfValueAsItWas) {
  double number = 1.5;
  std::vector<int> list = {1, 2};
  DoNotOptimize(number);
  DoNotOptimize(list);
  DoNotOptimize(list.data());
  DoNotOptimize(number * 2);
  EXPECT_EQ(number, 1.5);
  EXPECT_EQ(list, (std::vector{1, 2}));
}

}  // namespace
}  // namespace peakgate
