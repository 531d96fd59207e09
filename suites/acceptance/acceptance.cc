// Holds peakgate itself to its targets on a real GPU. They are stricter than what every healthy GPU
// reaches, so ctest does not run it.

#include <fmt/format.h>
#include <peakgate/peakgate.h>

#include <cstdio>
#include <string_view>

#include "core/system/text.h"
#include "gpu_bench/problems.h"
#include "reference/checking.h"
#include "scratch_gate.h"
#include "table_rows.h"

namespace peakgate::kernels {
namespace {

constexpr int kExtraPercent = 5;
constexpr std::string_view kTrialsFlag = "--trials=";
constexpr std::string_view kExtraWorkFlag = "--extra-percent=";
int trials = 5;

// A test of this program that exists only where it is given the flag.
ScratchSubject TriadWith(int extra_percent) {
  return {ThisExecutable(), "Subject.Triad", fmt::format("{}{}", kExtraWorkFlag, extra_percent)};
}

void JudgeAgainstSpecAndMemcpy(StreamProblem::Kind kind) {
  PEAKGATE_REQUIRE_GPUS(1);
  const Bench bench(Gpu(0));
  const StreamProblem ours(bench, kind);
  const StreamProblem vendors(bench, StreamProblem::Kind::kVendorCopy);
  ASSERT_LT(ours.Error(), kRoundingError<double>);
  ASSERT_EQ(vendors.Error(), 0);
  const auto per_byte = [](Workload workload) {
    return workload.Items(*workload.description().bytes);
  };
  const Workload kernel = per_byte(ours.Timed());
  const Workload vendor_memcpy = per_byte(vendors.Timed());
  EXPECT_PEAK_BANDWIDTH(ours.Timed(), 0.80);
  EXPECT_SPEEDUP(kernel, vendor_memcpy, 0.95);
}

// A fault, or a comparison with stored numbers, must not count as a catch.
void JudgeTrials(const ScratchGate& gate, const char* name, int extra_percent, Verdict wanted) {
  Result& total = AddRow("GATE", name);
  int right = 0;
  for (int trial = 0; trial < trials; ++trial) {
    const Result result = gate.Judge(TriadWith(extra_percent));
    const bool replayed = result.baseline && result.baseline->method == "snapshot";
    right += replayed && result.verdict == wanted && !result.is_fault ? 1 : 0;
    total.Add(NameOf(result.verdict), replayed ? result.summary : MessageOf(result));
  }
  total.verdict = right == trials ? Verdict::kPass : Verdict::kFail;
  total.brief =
      fmt::format("\"{}\" in {} of {}", NameOf(wanted), right, FormatCount(trials, "trial"));
  total.summary = fmt::format("{} gives {}.", KeyOf(total.test, name), total.brief);
  total.figures.others = {{"trials", trials}, {"right", right}};
  if (right == trials) fmt::print("pass: {}\n", MessageOf(total));
  EXPECT_EQ(right, trials) << MessageOf(total);
}

// It comes first and opens no GPU, so that one in exclusive-process mode is free for the trials.
TEST(Acceptance, Gate) {
  if (Gpus().empty()) PEAKGATE_REQUIRE_GPUS(1);
  const ScratchGate gate(TriadWith(0));
  JudgeTrials(gate, "unchanged", 0, Verdict::kPass);
  JudgeTrials(gate, "5% more work", kExtraPercent, Verdict::kFail);
}

TEST(Acceptance, Copy) { JudgeAgainstSpecAndMemcpy(StreamProblem::Kind::kCopy); }
TEST(Acceptance, Triad) { JudgeAgainstSpecAndMemcpy(StreamProblem::Kind::kTriad); }

// What the gate judges: a triad that declares the same work whatever it does.
class Subject : public testing::Test {
 public:
  explicit Subject(int extra_percent) : extra_percent_(extra_percent) {}

  void TestBody() override {
    PEAKGATE_REQUIRE_GPUS(1);
    const Bench bench(Gpu(0));
    const StreamProblem triad(bench, StreamProblem::Kind::kTriad);
    const std::size_t count = triad.size() / (100 + kExtraPercent) * (100 + extra_percent_);
    EXPECT_NO_REGRESSION(bench.Timed([&] { triad.Run(count); }));
  }

 private:
  int extra_percent_;
};

// The whole number in [lowest, highest] that follows the flag.
std::optional<int> NumberAfter(std::string_view flag, std::string_view word, int lowest,
                               int highest) {
  for (int number = lowest; number <= highest; ++number) {
    if (word == fmt::format("{}{}", flag, number)) return number;
  }
  return std::nullopt;
}

bool TakeArgument(std::string_view word) {
  if (const auto count = NumberAfter(kTrialsFlag, word, 1, 100)) {
    trials = *count;
    return true;
  }
  const auto extra = NumberAfter(kExtraWorkFlag, word, 0, kExtraPercent);
  if (!extra) return false;
  // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): GoogleTest owns the factory
  testing::RegisterTest("Subject", "Triad", nullptr, nullptr, __FILE__, __LINE__,
                        [percent = *extra]() -> Subject* { return new Subject(percent); });
  return true;
}

}  // namespace
}  // namespace peakgate::kernels

int main(int argc, char** argv) {
  peakgate::ScratchGate::StandInIfAsked(argv[0]);
  testing::InitGoogleTest(&argc, argv);
  for (int i = 1; i < argc; ++i) {
    const std::string word = argv[i][0] == '@' ? peakgate::ReadFile(argv[i] + 1) : argv[i];
    if (peakgate::kernels::TakeArgument(word)) continue;
    std::fprintf(stderr, "Usage: %s [--trials=1..100] [GoogleTest's flags]\n", argv[0]);
    return 2;
  }
  const int status = RUN_ALL_TESTS();
  peakgate::kernels::WriteRows();
  return status;
}
