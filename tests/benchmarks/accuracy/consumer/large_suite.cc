#include <peakgate/peakgate.h>

#include <sstream>

#include "workloads.h"

// Many tests, which take the workloads in turn. The build says how many, and which.
namespace accuracy {
namespace {

std::vector<std::string> ReadLargeSuiteWorkloads() {
  std::istringstream list(LARGE_SUITE_WORKLOADS);
  std::vector<std::string> names;
  for (std::string name; list >> name;) names.push_back(name);
  return names;
}

const std::string& WorkloadOfTest(int number) {
  static const std::vector<std::string> kNames = ReadLargeSuiteWorkloads();
  return kNames[static_cast<std::size_t>(number) % kNames.size()];
}

class Large : public testing::TestWithParam<int> {};

TEST_P(Large, IsNoSlower) {
  // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): it loses track of a std::function
  EXPECT_NO_REGRESSION(peakgate::Workload(MakeWork(WorkloadOfTest(GetParam()))));
}

INSTANTIATE_TEST_SUITE_P(, Large, testing::Range(0, LARGE_SUITE_TESTS), [](const auto& test) {
  return std::to_string(100000 + test.param).substr(1) + "_" + WorkloadOfTest(test.param);
});

}  // namespace
}  // namespace accuracy
