// Follows GoogleTest's run. It registers itself, so that any main() works.

#include "client/listener.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include "base/small_files.h"
#include "base/strings.h"
#include "client/fork_server.h"
#include "client/heap_placement.h"
#include "client/runtime_devices.h"
#include "client/test_state.h"
#include "client/tool.h"
#include "client/worker.h"
#include "protocol/outcome.h"

namespace peakgate {
namespace {

bool has_replayed_ahead = false;

// GTEST_SKIP returns, so it needs a function of its own.
void MarkSkipped(const std::string& why) { GTEST_SKIP() << why; }

std::optional<std::string> ReadTestFilter() {
  bool is_registered = false;
  std::string filter;
  for (const std::string& line : Split(ReadSmallFile(OwnProgramPath() + ".peakgate"), '\n')) {
    is_registered |= MatchesFilter(line, "cmake=?*:build_command=?*");
    if (MatchesPattern(line, "test_filter=*")) filter = Trim(line.substr(line.find('=') + 1));
  }
  return is_registered ? std::optional(filter) : std::nullopt;
}

// The suite's TEST_FILTER. Nothing for a program that the CMake functions did not register.
const std::optional<std::string>& TestFilter() {
  static const std::optional<std::string> kFilter = ReadTestFilter();
  return kFilter;
}

bool IsPerfTest() { return TestFilter() && MatchesFilter(ThisTestProcess().test, *TestFilter()); }

// gtest_discover_tests and add_test would run a perf test a second time, in parallel with others.
bool PerfTestsHaveOwnEntries() {
  return !GetVariable(kRunVariable) && IsUnderCtest() && !TestFilter().value_or("").empty();
}

// An exclusive-process GPU admits one process, and a test's set-up makes a context. So its
// workloads are replayed before any test starts. So are those of a test that holds a port or a
// file.
void ReplayAhead(const testing::UnitTest& run) {
  ReplayAheadRequest request;
  request.all_workloads = GetVariable(kReplayAheadVariable) == kReplayAheadNow;
  if ((!HasCudaBackEnd() && !request.all_workloads) || PerfTestsHaveOwnEntries()) return;
  for (int i = 0; i < run.total_test_suite_count(); ++i) {
    const testing::TestSuite& suite = *run.GetTestSuite(i);
    for (int j = 0; j < suite.total_test_count(); ++j) {
      const testing::TestInfo& test = *suite.GetTestInfo(j);
      if (test.should_run() && MatchesFilter(FullNameOf(test), TestFilter().value_or(""))) {
        request.tests.push_back(FullNameOf(test));
      }
    }
  }
  if (request.tests.empty()) return;
  for (const RuntimeDevice& device : RuntimeDevices()) has_replayed_ahead |= device.exclusive();
  if (!has_replayed_ahead && !request.all_workloads) return;
  const NotSetUp timer;
  AskTool<VerdictAnswer>(request);
}

// Such as a wrong result, which a slowdown in the same test must not hide.
bool IsUnseenFailure(const testing::TestPartResult& part) {
  const std::vector<std::string>& seen = ThisTest().failures;
  return part.failed() && std::none_of(seen.begin(), seen.end(), [&](const std::string& message) {
           return std::string_view(part.message()).find(message) != std::string_view::npos;
         });
}

TestEnd EndOf(const testing::TestResult& test, bool failed) {
  TestEnd end;
  end.failed = failed;
  end.skipped = test.Skipped();
  for (int i = 0; i < test.total_part_count(); ++i) {
    const testing::TestPartResult& part = test.GetTestPartResult(i);
    if (failed ? !IsUnseenFailure(part) : !part.skipped()) continue;
    if (end.message.empty()) end.message = Trim(part.message());
    if (failed && end.file.empty() && part.file_name() != nullptr) {
      end.file = part.file_name();
      end.line = part.line_number();
    }
  }
  if (failed) end.gpu_fault = TakeGpuErrorOfTest();
  return end;
}

void ConcludePerfTest(const testing::TestResult& test) {
  const TestState& state = ThisTest();
  bool failed_unseen = false;
  for (int i = 0; i < test.total_part_count(); ++i)
    failed_unseen |= IsUnseenFailure(test.GetTestPartResult(i));
  if (failed_unseen || (test.Skipped() && !state.skip_is_reported)) {
    // A test that has failed loses only its result file where the tool is missing.
    if (failed_unseen && !CanUseTool()) return;
    const auto answer = AskTool<VerdictAnswer>(EndOf(test, failed_unseen));
    TakeVerdict(answer);
    if (answer.failed) ADD_FAILURE() << answer.message;
  } else if (!test.Failed() && !test.Skipped() && !state.unjudged.empty()) {
    // Only now, so that later assertions still run and a failure still wins.
    MarkSkipped(Join(state.unjudged, "\n"));
  }
}

class WorkerListener final : public testing::EmptyTestEventListener {
 public:
  // GoogleTest has applied its filter by now, so a fork server's copy starts the run anew.
  void OnTestProgramStart(const testing::UnitTest& /*run*/) override {
    if (!ThisAssignment()->is_fork_server) return;
    if (!ServeForks(ThisAssignment()->socket)) ::_exit(0);
    std::exit(RUN_ALL_TESTS());
  }

  void OnTestSuiteStart(const testing::TestSuite& /*suite*/) override {
    PlaceHeap(ThisAssignment()->heap_offset);
  }
  void OnTestStart(const testing::TestInfo& test) override {
    BeginTest(FullNameOf(test));
    PlaceHeap(ThisAssignment()->heap_offset);
  }
  void OnTestEnd(const testing::TestInfo& test) override {
    absent_.text = test.result()->Skipped() ? "skips the test" : "has no such workload";
  }
  // Comes before the listener that writes the report.
  void OnTestIterationEnd(const testing::UnitTest& run, int /*iteration*/) override {
    absent_.failed = run.Failed();
    ReportAbsence(*ThisAssignment(), absent_);
  }

 private:
  Absent absent_{false, "has no such test"};
};

class TestListener final : public testing::EmptyTestEventListener {
 public:
  TestListener() : outcome_file_(GetVariable(kOutcomeVariable)) { ::unsetenv(kOutcomeVariable); }

  // Comes before every set-up, the global ones too.
  void OnTestIterationStart(const testing::UnitTest& run, int iteration) override {
    ThisTestProcess().random_seed = run.random_seed();
    try {
      if (iteration == 0) ReplayAhead(run);
    } catch (const BasicError& error) {
      // Each assertion then meets the same fault, or says that it had to do without replay.
      std::printf("peakgate: the comparisons that run before the tests stopped early: %s\n",
                  error.what());
    }
  }

  void OnTestStart(const testing::TestInfo& test) override {
    BeginTest(FullNameOf(test));
    left_to_own_entry_ = PerfTestsHaveOwnEntries() && IsPerfTest();
    if (left_to_own_entry_) MarkSkipped("This perf test has a ctest entry of its own.");
  }

  // Comes before the listeners that print and report the test.
  void OnTestEnd(const testing::TestInfo& test) override {
    try {
      if (!left_to_own_entry_ && (ThisTest().has_result || IsPerfTest())) {
        ConcludePerfTest(*test.result());
      }
    } catch (const BasicError& error) {
      ADD_FAILURE() << std::string("peakgate: ") + error.what();
    }
    ++outcome_.ran;
    outcome_.failures_written += ThisTest().failures.empty() ? 0 : 1;
    outcome_.skipped += test.result()->Skipped() ? 1 : 0;
    BeginTest("");
  }

  void OnTestIterationEnd(const testing::UnitTest& run, int /*iteration*/) override {
    outcome_.failed += run.Failed() ? 1 : 0;
    outcome_.skipped += run.ad_hoc_test_result().Skipped() ? 1 : 0;  // by a global set-up
  }

  // The launcher takes a missing file for a failure.
  void OnTestProgramEnd(const testing::UnitTest& /*run*/) override {
    DisconnectFromTool();
    if (!outcome_file_) return;
    const Descriptor file(
        ::open(outcome_file_->c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
    if (!file || !WriteAll(file.get(), Encode(outcome_))) std::perror(outcome_file_->c_str());
  }

 private:
  std::optional<std::string> outcome_file_;
  Outcome outcome_;
  bool left_to_own_entry_ = false;
};

bool RegisterListener() {
  testing::TestEventListeners& listeners = testing::UnitTest::GetInstance()->listeners();
  if (ThisAssignment()) {
    listeners.Append(new WorkerListener());
  } else {
    listeners.Append(new TestListener());
  }
  ThisTestProcess();
  return true;
}

}  // namespace

// The link options ask for this symbol, which keeps the file in every test binary.
extern "C" const bool peakgate_listener = RegisterListener();  // NOLINT(*-identifier-naming)

void TakeVerdict(const VerdictAnswer& answer) {
  ThisTest().has_result = true;
  if (answer.failure_written) ThisTest().failures.push_back(answer.message);
  for (const Property& property : answer.properties) {
    testing::Test::RecordProperty(property.name, property.value);
  }
}

bool HasReplayedAhead() { return has_replayed_ahead; }

}  // namespace peakgate
