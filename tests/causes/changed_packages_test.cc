#include "causes/changed_packages.h"

#include <gtest/gtest.h>

namespace peakgate {
namespace {

TEST(ChangedPackages, ThoseInUseComeFirst) {
  const Packages before = {
      {"a", {"1"}}, {"numpy", {.version = "1.26.4", .used = {"/a/numpy.py"}}}, {"same", {"1"}}};
  const Packages after = {{"a", {"2"}},
                          {"mkl", {.version = "2024", .used = {"/b/mkl.so"}}},
                          {"numpy", {"2.1.0"}},
                          {"same", {"1"}}};
  std::string texts;
  for (const Difference& one : PackageDifferences(before, after)) texts += one.text + "; ";
  EXPECT_EQ(texts, "numpy was 1.26.4, is 2.1.0; mkl was not installed, is 2024; a was 1, is 2; ");
}

TEST(ChangedPackages, AreBlamedOnlyForTimeThatIsSpentInThem) {
  const std::string module = "/env/site-packages/dep.py";
  const auto run = [&](double own, double in_package) {
    const double seconds = own + in_package;
    return TimeUse{{{.share = own / seconds, .python = {{"/p/job.py"}}},
                    {.share = in_package / seconds, .python = {{module}, {"/p/job.py"}}}},
                   1000,
                   seconds};
  };
  const auto with = [&](const std::string& version) {
    return Packages{{"dep", {.version = version, .used = {module}}}};
  };
  EXPECT_TRUE(GainLiesInPackages(with("1"), with("2"), run(1, 1), run(1, 3)));
  EXPECT_FALSE(GainLiesInPackages(with("1"), with("2"), run(1, 1), run(3, 1)));
  EXPECT_FALSE(GainLiesInPackages(with("1"), with("1"), run(1, 1), run(1, 3)));
}

}  // namespace
}  // namespace peakgate
