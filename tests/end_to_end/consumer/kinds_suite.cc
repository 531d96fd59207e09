// Every kind of GoogleTest test, in a binary with unit tests and its own main.

#include <peakgate/peakgate.h>

#include <cstdio>

#include "engine.h"

namespace {

bool main_has_run = false;

peakgate::Workload Runs(int count) {
  return peakgate::Workload([count] {
    for (int i = 0; i < count; ++i) EngineRun();
  });
}

TEST(Unit, SpinRepeats) { EXPECT_EQ(EngineSpin(10), EngineSpin(10)); }

class PerfFixture : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_TRUE(main_has_run);
    runs_ = 2;
  }

  int runs() const { return runs_; }

 private:
  int runs_ = 0;
};

TEST_F(PerfFixture, Runs) {
  ASSERT_NO_REGRESSION(Runs(runs())) << "note " << 42;
  std::puts("went on");
}

// GoogleTest prints this as raw bytes, which hold an address.
struct Opaque {
  const bool* address;
  int count;
};

class PerfValues : public testing::TestWithParam<Opaque> {};

TEST_P(PerfValues, Runs) { EXPECT_NO_REGRESSION(Runs(GetParam().count)); }

INSTANTIATE_TEST_SUITE_P(Bytes, PerfValues, testing::Values(Opaque{&main_has_run, 1}));

template <typename T>
class PerfTypes : public testing::Test {};

TYPED_TEST_SUITE(PerfTypes, testing::Types<float>, );

TYPED_TEST(PerfTypes, Runs) { EXPECT_NO_REGRESSION(Runs(sizeof(TypeParam))); }

// Were the two mixed up, one would be five times slower than its baseline.
TEST(PerfLoop, Named) {
  for (const int count : {1, 5}) EXPECT_NO_REGRESSION(Runs(count).Name(std::to_string(count)));
}

TEST(Nameless, Loop) {
  for (const int count : {1, 5}) EXPECT_NO_REGRESSION(Runs(count));
}

}  // namespace

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  main_has_run = true;
  return RUN_ALL_TESTS();
}
