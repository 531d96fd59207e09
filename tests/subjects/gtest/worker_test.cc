#include "subjects/gtest/worker.h"

#include <gtest/gtest.h>
#include <sys/socket.h>

#include <stdexcept>

#include "client/worker.h"
#include "core/system/text.h"
#include "protocol/channel.h"

namespace peakgate {
namespace {

// A script stands in for the test binary. It has `say LINE`, `hear` and some lines to say.
std::unique_ptr<Worker> StartScript(const std::string& script, Seconds patience = Seconds(60)) {
  const std::string preamble = R"sh(
    ready=$1 samples=$2 absent=$3 threw=$4
    [[ $PEAKGATE_INTERNAL_WORKER =~ \"socket\":([0-9]+) ]] && socket=${BASH_REMATCH[1]}
    say() { echo "$1" >&"$socket"; }
    hear() { read -r -u "$socket"; }
  )sh";
  std::unique_ptr<StartingWorker> worker =
      StartWorkerProcess({.side = "old",
                          .command = {{"bash", "-c", preamble + script, "worker",
                                       Encode(Ready{.work = {.flops = 128}}),
                                       Encode(Samples{{0.25, 2e-9}, {0.25, 2e-9}, {0, 0}, {0, 0}}),
                                       Encode(Absent{false, "lacks it"}), Encode(Threw{"a fit"})}},
                          .patience = patience},
                         {});
  worker->AwaitReady();
  return worker;
}

WorkerFault ExpectFault(const std::string& script, const char* pattern,
                        Seconds patience = Seconds(60)) {
  try {
    StartScript(script, patience)->Run({.repeats = 2});
  } catch (const WorkerFault& fault) {
    EXPECT_TRUE(MatchesPattern(fault.what(), pattern)) << fault.what();
    return fault;
  }
  throw std::logic_error("no fault from: " + script);
}

TEST(WorkerProcess, IsStoppedBetweenOrdersAndDiesWithItsOwner) {
  auto worker = StartScript(R"(say "${ready/128.0/$$}"; while hear; do say "$samples"; done)");
  const fs::path process = fmt::format("/proc/{}", static_cast<int>(worker->ready().work.flops));
  for (int turn = 0; turn < 2; ++turn) {
    EXPECT_TRUE(MatchesPattern(TryReadFile(process / "stat").value_or(""), "*) T *"));
    EXPECT_EQ(worker->Run({.repeats = 2}), (std::vector{0.25, 2e-9}));
  }
  worker.reset();
  EXPECT_FALSE(fs::exists(process));
}

TEST(WorkerProcess, ACrashNamesTheSideAndKeepsTheLastOutput) {
  const WorkerFault fault = ExpectFault(
      R"(ulimit -c 0; say "$ready"; hear; echo '[  SKIPPED ] x'; echo boom >&2; kill -SEGV $$)",
      "the old side was killed by signal 11*in the workload");
  EXPECT_EQ(fault.kind(), WorkerFault::Kind::kDied);
  EXPECT_TRUE(fault.output().ends_with("boom"));
  EXPECT_EQ(fault.output().find("SKIPPED"), std::string::npos);
}

TEST(WorkerProcess, AnExitIsAFaultEvenWithStatusZeroOrAChildThatHoldsTheSocket) {
  ExpectFault("exit 0", "the old side exited with status 0 in its set-up*");
  ExpectFault(R"(read -r -u "$socket" & exit 3)", "the old side exited with status 3*");
}

TEST(WorkerProcess, AHangEndsWithThePatience) {
  ExpectFault("hear", "the old side hung in its set-up*", Seconds(0.2));
}

TEST(WorkerProcess, AnExceptionIsPassedOn) {
  ExpectFault(R"(say "$ready"; hear; say "$threw")", "the old side threw a fit");
}

TEST(WorkerProcess, AMissingWorkloadDiffersFromAFailedSetUp) {
  EXPECT_EQ(ExpectFault(R"(say "$absent")", "the old side lacks it").kind(),
            WorkerFault::Kind::kLacksWorkload);
  EXPECT_EQ(ExpectFault(R"(say "${absent/false/true}")", "the old side failed before*").kind(),
            WorkerFault::Kind::kSetUpFailed);
}

TEST(WorkerProcess, AnUnusableReplyIsAFault) {
  ExpectFault("say nonsense", "the old side cannot be replayed*");
  ExpectFault(R"(say "$samples")", "the old side sent an unexpected message");
  ExpectFault(R"(say "$ready"; hear; say "${samples/0.25/0}")", "*samples that cannot be used");
  ExpectFault(R"(say "$ready"; hear; say "${samples/0.25,/}")", "*samples that cannot be used");
}

TEST(WorkerProcess, AMissingProgramIsAFault) {
  const TemporaryFolder folder;
  EXPECT_THROW(StartWorkerProcess({"new", {{(folder.path() / "gone").string()}}}, {}), WorkerFault);
}

// The replies of a real worker whose parent sends one order and hangs up.
std::vector<std::string> RepliesOf(const Workload& workload,
                                   std::optional<std::uint64_t> most_calls = {}) {
  auto ends = MakeSocketPair();
  const int parent_socket = ends.first.get();
  Channel parent(std::move(ends.first));
  parent.Send(Encode(Order{.repeats = 3}));
  ::shutdown(parent_socket, SHUT_WR);
  const auto serve = [&] {
    Serve({.socket = ends.second.get(), .most_calls = most_calls}, workload.description());
    std::_Exit(0);
  };
  EXPECT_EXIT(serve(), testing::ExitedWithCode(0), "");
  ends.second.Close();
  std::vector<std::string> replies;
  while (const auto line = parent.Receive(Seconds(60))) replies.push_back(*line);
  return replies;
}

TEST(Serve, FollowsOrdersUntilItsParentHangsUp) {
  const std::vector<std::string> replies = RepliesOf(Workload([] { return ::getpid(); }).Items(4));
  ASSERT_EQ(replies.size(), 2U);
  EXPECT_EQ(Decode<Ready>(replies[0]).work.items, 4);
  EXPECT_EQ(Decode<Samples>(replies[1]).seconds.size(), 3U);
}

TEST(Serve, GivesUpBeforeACallBeyondItsLimit) {
  const Workload workload([calls = 0]() mutable {
    if (++calls > 5) std::abort();
    return ::getpid();
  });
  EXPECT_TRUE(Decode<Threw>(RepliesOf(workload, 5).at(0)).is_out_of_calls);
}

TEST(Serve, ReportsWhatTheBodyThrows) {
  const std::vector<std::string> replies =
      RepliesOf(Workload([] { throw std::range_error("far"); }));
  EXPECT_EQ(Decode<Threw>(replies.at(0)).text, "std::range_error: far");
}

}  // namespace
}  // namespace peakgate
