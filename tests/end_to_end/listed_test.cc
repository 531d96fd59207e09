// Projects that have only a peakgate.json, with scripts and Python suites.

#include <fmt/format.h>

#include "core/system/paths.h"
#include "core/system/text.h"
#include "end_to_end/listed.h"

namespace peakgate {
namespace {

// Printed costs make each ratio exact. The tolerance is 50%.
constexpr const char* kPrintedRows = R"x({"suites": [{"name": "ops", "command": "sh bench.sh",
    "rows": "^(?<name>[a-z]+) +(?<cost>[0-9]+ ms)$"}]})x";

Variables ScriptThatPrints(const std::map<std::string, int>& costs) {
  std::string script;
  for (const auto& [name, cost] : costs) script += fmt::format("echo {} {} ms\n", name, cost);
  return {{"peakgate.json", kPrintedRows}, {"bench.sh", script}};
}

TEST_F(ListedCosts, RecordImprovedKeepsGainsAndAcceptsNothingElse) {
  const Words keep_gains = {"record", "--improved"};
  Commit(ScriptThatPrints({{"gains", 900}, {"creeps", 100}, {"slows", 100}, {"goes", 1}}));
  ASSERT_TRUE(Ended(Tool({"record"}), 0));
  Commit(ScriptThatPrints({{"gains", 900}, {"creeps", 130}, {"slows", 300}}));
  EXPECT_TRUE(Ended(Tool(keep_gains), 0, {"Nothing was recorded: no workload is faster"}));
  EXPECT_EQ(Untracked(), "");

  const std::string base = Commit(ScriptThatPrints({{"gains", 100}, {"creeps", 130}}));
  Commit(ScriptThatPrints({{"gains", 300}, {"creeps", 130}, {"slows", 300}}));
  EXPECT_TRUE(Ended(Tool(keep_gains, {{"PEAKGATE_BASE", base}}), 0, {"Nothing was recorded"}));
  const Ran kept = Tool(keep_gains);
  EXPECT_TRUE(Ended(kept, 0, {"ops [gains]*300 ms*-66.7%"}));
  EXPECT_EQ(kept.Count("ops ["), 1) << kept;

  Commit(ScriptThatPrints({{"gains", 600}, {"creeps", 169}, {"slows", 300}}));
  EXPECT_TRUE(Ended(Tool({"record", "--improved", "--tests", "no.such"}), 1, {"no test"}));
  EXPECT_TRUE(Ended(Tool({"record"}), 0,
                    {"[gains]*+100.0%", "[creeps]*+69.0%", "[slows]*+200.0%", "[goes]*gone"}));
}

TEST_F(ListedCosts, AGainInAnInputIsKeptAndShowsInTheTrend) {
  Commit({{"peakgate.json", kPrintedRows}, {"bench.sh", "echo a $(cat cost) ms"}, {"cost", "100"}});
  ASSERT_TRUE(Ended(Tool({"record"}), 0));
  Commit({{"cost", "200"}});
  ASSERT_TRUE(Ended(Tool({"record", "--reason", "meant"}), 0));
  const std::string base = Commit({{"notes.txt", "recorded"}});
  Commit({{"cost", "50"}});
  EXPECT_TRUE(Ended(Tool({"run", "--verbose"}), 0,
                    {"improved*-75.0%", "+0.0% in cost from your code alone*today's cost"}));
  ASSERT_TRUE(Ended(Tool({"record", "--improved"}), 0, {"50.0 ms*-75.0%"}));
  Commit({{"notes.txt", "kept"}});
  EXPECT_TRUE(Ended(Tool({"trend"}), 0, {"time -50.0% in all"}));

  // A squash leaves a stand-in, whose code alone has not gained what its record says.
  Squash(base);
  EXPECT_TRUE(Ended(Tool({"run"}), 0));

  // A cheaper input hides slower code neither from the gate nor in the trend.
  Commit({{"bench.sh", "echo a $((3 * $(cat cost))) ms"}, {"cost", "5"}});
  EXPECT_TRUE(Ended(Tool({"run"}), 1, {"+200.0%"}));
  ASSERT_TRUE(Ended(Tool({"trend", "add"}), 0));
  EXPECT_TRUE(Ended(Tool({"trend"}), 0, {"time +50.0% in all", "step *+200.0%"}));
}

TEST_F(ListedCosts, RecordImprovedDoesNotHideASlowerWorkloadThatHasNoRecord) {
  Commit(ScriptThatPrints({{"gains", 900}}));
  const std::string list = R"x({"suites": [
      {"name": "ops", "command": "sh bench.sh", "cost": "([0-9]+ ms)"},
      {"name": "more", "command": "sh more.sh", "cost": "([0-9]+ ms)"}]})x";
  Commit({{"peakgate.json", list}, {"more.sh", "echo 100 ms"}});
  ASSERT_TRUE(Ended(Tool({"record", "--tests", "ops*"}), 0));
  Commit({{"bench.sh", "echo 100 ms"}, {"more.sh", "echo 900 ms"}});
  EXPECT_TRUE(Ended(Tool({"record", "--improved"}), 1, {"It has no record", "Nothing was"}));
  EXPECT_EQ(Untracked(), "");
}

TEST_F(ListedCosts, SearchesAndTheTrendSayThatTheWorkTreeDoesNotRun) {
  const std::string first =
      Commit({{"peakgate.json", R"({"suites": [{"name": "job", "command": "sh job.sh"}]})"},
              {"job.sh", "true"}});
  Commit({{"job.sh", "exit 3"}});
  for (const char* command : {"history", "bisect", "why"}) {
    EXPECT_TRUE(Ended(Tool({command, "job", "--from", first}), 2,
                      {"job does not run in your work tree*status 3*check out a commit"}));
  }
  ASSERT_TRUE(Ended(Tool({"run"}), 1));
  EXPECT_TRUE(Ended(Tool({"trend", "add"}), 0, {"Nothing was added*`peakgate report` says why"}));
}

TEST_F(ListedCosts, WhyNamesAnUntrackedCauseAndShowsNoLineOfIt) {
  Commit(ScriptThatPrints({{"a", 100}}));
  Commit({{"bench.sh", "cost=100; test ! -e local.sh || . ./local.sh; echo a $cost ms"}});
  const std::string fast = Commit({{"other.sh", ""}});
  Write({{"local.sh", "KEY=secret\ncost=300\n"}});
  const Ran ran = Tool({"why", "ops", "--from", fast});
  EXPECT_TRUE(Ended(ran, 1, {"undo *local.sh  (a new file)"}));
  EXPECT_EQ(ran.Count("secret"), 0) << ran;
}

TEST_F(ListedCosts, HistoryTakesEveryWorkloadThatAFilterMatches) {
  const std::string first = Commit(ScriptThatPrints({{"a", 100}, {"b", 100}, {"c", 100}}));
  const std::string slows_a = Commit(ScriptThatPrints({{"a", 300}, {"b", 100}, {"c", 100}}));
  const std::string slows_b = Commit(ScriptThatPrints({{"a", 300}, {"b", 400}, {"c", 100}}));
  const Ran ran = Tool({"history", "op*", "--from", first});
  EXPECT_TRUE(Ended(ran, 0, {"Tried 3 of 3 commits"}));
  EXPECT_PRED2(MatchesPattern, ran.text,
               fmt::format("*[c]: time +0.0%*[a]: time +200.0%*step*at {:.10}*[b]: time +300.0%*"
                           "step*at {:.10}*",
                           slows_a, slows_b));
  EXPECT_TRUE(Ended(Tool({"history", "x*", "--from", first}), 2, {"no suite has a test"}));
}

TEST_F(ListedCosts, RowsShareTheirRunsAndEachHasItsOwnVerdict) {
  const std::string runs = outside() / "runs";
  const auto script = [&](const char* rows) {
    return fmt::format("echo >>'{}'; sleep 0.03; printf '{}'", runs, rows);
  };
  Commit({{"peakgate.json", R"x({"suites": [{"name": "ops", "command": "sh bench.sh",
             "rows": "^(?<name>\\S+) +(?<cost>[0-9.,]+ \\w+)$"}]})x"},
          {"bench.sh", script(R"(a 900 us\nb 2 ms\nc 1 s\nd 1 s\ne 1 s\nold 1 s\n)")}});
  EXPECT_TRUE(Ended(Tool({"record"}), 0, {"ops [a]*900 us"}));
  Commit({{"bench.sh", script(R"(a 1,000.0 us\nb 2 s\nc 1 s\nd 1 s\ne 1 s\nnew 1 s\n)")}});
  fs::remove(runs);
  EXPECT_TRUE(Ended(Tool({"run", "--verbose"}), 1,
                    {"pass: ops [a]*+11.1%", "fail: ops [b]*+99900.0%", "ops [old]",
                     "may have replaced ops [old]"}));
  const std::size_t for_a_failure = ReadFile(runs).size();
  Commit({{"bench.sh", script(R"(a 900 us\nb 2 ms\nc 1 s\nd 1 s\ne 1 s\nold 1 s\n)")}});
  fs::remove(runs);
  EXPECT_TRUE(Ended(Tool({"run"}), 0, {"6 pass"}));
  EXPECT_LT(ReadFile(runs).size(), std::min<std::size_t>(for_a_failure, 40));
  EXPECT_EQ(Untracked(), "");
}

TEST_F(Listed, ResetRunsInEachSidesOwnTreeAndAServerIsNoPass) {
  const std::string base =
      Commit({{"peakgate.json", R"({"suites": [{"command": "sh job.sh", "reset": "rm -f done"}]})"},
              {".gitignore", "done"},
              {"job.sh", "test -e done || sleep 0.01; touch done"}});
  Commit({{"job.sh", "test -e done || sleep 0.1; touch done"}});
  EXPECT_TRUE(Ended(Against(base), 1, {"command is slower"}));
  Commit({{"job.sh", "sleep 100 & sleep 0.005"}});
  EXPECT_TRUE(Ended(Against(base), 0, {"inconclusive: command leaves sleep running"}));
}

TEST_F(Listed, ARateThatRoseWhileTheRunGotLongerIsNoGain) {
  EXPECT_TRUE(Ended(Tool({"compare", "--shell", "--rate", "step ([0-9]+)",
                          "sleep 0.01; echo step 10", "sleep 0.06; echo step 30"}),
                    77, {"prints a higher rate*but runs for"}));
}

TEST_F(Listed, CountsOfAProgramAreGated) {
  const auto program = [](int bytes) {
    return fmt::format(
        "volatile char t[{0}] = {{1}};\nint main(void) {{ for (int i = 0; i < {0}; ++i) t[i]; }}",
        bytes);
  };
  const std::string base = Commit(
      {{"peakgate.json", R"({"build": "mkdir -p build && cc -O1 -static p.c -o build/p", "suites": [
          {"kind": "command", "program": "build/p", "metrics": ["instructions", "program size", "CPU time"]}]})"},
       {".gitignore", "build"},
       {"p.c", program(100000)}});
  Commit({{"p.c", program(130000)}});
  EXPECT_TRUE(Ended(Against(base), 1,
                    {"runs more instructions*+2?.?%", "main*instructions", "is larger*program size",
                     "of CPU time; the baseline"}));
}

constexpr const char* kPytestSuite =
    R"({"suites": [{"kind": "pytest", "command": "PYTHON3 -m pytest"}]})";

std::string Model(int size) {
  return fmt::format("def total():\n    return sum(range({}))\n", size);
}

TEST_F(Listed, PytestBenchmarkFailsWithItsPythonFunctionAlsoUnderANewName) {
  const std::string test =
      "import model, pytest\ndef test_total(benchmark):\n    assert benchmark(model.total) > 0\n";
  const std::string base =
      Commit({{"peakgate.json", kPytestSuite},
              {"model.py", Model(1000)},
              {"test_model.py", test + "def test_unit():\n    assert False\n"}});
  Commit({{"model.py", Model(8000)},
          {"test_model.py",
           ReplaceAll(test, "test_total", "test_sum") +
               "@pytest.mark.skip(reason='no GPU')\ndef test_gpu(benchmark): pass\n"
               "def test_once(benchmark):\n    benchmark.pedantic([1].pop)\n"
               "def test_wrong(benchmark):\n    assert benchmark(model.total) == 1\n"}});
  const Ran ran = Against(base);
  EXPECT_TRUE(Ended(ran, 1,
                    {"test_model.py::test_sum is slower", "today's test, built against its code",
                     "cause*total (model.py:2)*slower-function", "test_gpu was skipped*no GPU",
                     "assert 31996000 == 1"}));
  EXPECT_EQ(ran.Count("test_unit") + ran.Count("IndexError"), 0);
  EXPECT_EQ(Untracked(), "");
}

// It stands in for asv's own runner, which Debian lacks.
constexpr const char* kAsvDiscovery = R"(
import importlib, itertools, os, sys
class TimeBenchmark:
    type, number, sample_time, setup_cache_key, params = "time", 1, 0.01, None, [["3000"]]
    def __init__(self, suite):
        self.name, self.func, self.redo_setup = "b.time_drain", suite.time_drain, suite.setup
        self.do_setup, self.do_teardown = suite.setup, int
    def set_param_idx(self, index): self._current_params = (3000,)
def update_sys_path(root): sys.path.insert(0, root)
def disc_benchmarks(root): return [TimeBenchmark(importlib.import_module("b"))]
def get_benchmark_from_name(root, name):
    update_sys_path(root)
    return disc_benchmarks(root)[0]
)";

TEST_F(Listed, AsvBenchmarkIsSetUpBeforeEachCall) {
  const std::string base = Commit(
      {{"peakgate.json", R"({"suites": [{"kind": "asv", "command": "PYTHON3 -m asv run"}]})"},
       {"asv.conf.json", "{\n// \"benchmark_dir\": \"other\",\n\"benchmark_dir\": \"perf\",\n}"},
       {"asv_runner/discovery.py", kAsvDiscovery},
       {"model.py", Model(1000)},
       {"perf/b.py",
        "import model\nqueue = []\ndef setup(): queue[:] = [1]\n"
        "def time_drain(size):\n    queue.pop()\n    model.total()\n"}});
  Commit({{"model.py", "# The same.\n" + Model(1000)}});
  EXPECT_TRUE(Ended(Against(base), 0, {"pass: b.time_drain(3000) is"}));
}

constexpr const char* kSuiteWithSetup = R"x({"setup": "sh install.sh", "suites": [
    {"command": ".venv/bin/python job.py", "cost": "([0-9]+) ms"}]})x";

// Installs the version that the lock file names, and counts its runs.
constexpr const char* kInstaller = R"sh(
PYTHON3 -m venv --without-pip .venv
site=$(echo .venv/lib/python3*/site-packages) version=$(sed -n 's/^dep==//p' requirements.txt)
mkdir "$site/dep-$version.dist-info"
printf 'Name: dep\nVersion: %s\n' "$version" >"$site/dep-$version.dist-info/METADATA"
echo dep.py,, >"$site/dep-$version.dist-info/RECORD"
echo "COST = $version; print(COST, 'ms')" >"$site/dep.py"
echo >>"$SETUPS"
)sh";

TEST_F(ListedCosts, EachSideHasItsOwnPackagesAndALockFileIsInstalledOnce) {
  const std::string setups = outside() / "setups";
  const std::string first = Commit({{"peakgate.json", kSuiteWithSetup},
                                    {".gitignore", ".venv"},
                                    {"install.sh", ReplaceAll(kInstaller, "$SETUPS", setups)},
                                    {"requirements.txt", "dep==10\n"},
                                    {"job.py", "import dep\n"}});
  const std::string second = Commit({{"README", "Another commit with the same packages."}});
  Commit({{"requirements.txt", "dep==30\n"}});
  for (const std::string& base : {first, second})
    EXPECT_TRUE(Ended(Against(base), 1, {"is slower*+200.0%", "dep was 10, is 30"}));
  EXPECT_EQ(ReadFile(setups).size(), 2);  // today's, and one for both earlier commits

  // The installed version is behind the lock file, and so fast that it would hide slower code.
  const std::string third = Commit({{"requirements.txt", "dep==900\n"}});
  Commit({{"job.py", "import dep\nprint(dep.COST * 3, 'ms')\n"}});
  EXPECT_TRUE(Ended(Against(third), 1, {"is slower*+200.0%", "with today's packages"}));

  Commit({{"install.sh", "# Another.\n" + ReplaceAll(kInstaller, "$SETUPS", setups)}});
  EXPECT_TRUE(Ended(Against(third), 1, {"install.sh has changed since \"setup\" last ran"}));
}

TEST_F(ListedCosts, ASetupThatPassesOverTheLockFileIsNamed) {
  const std::string installer = ReplaceAll(kInstaller, "$SETUPS", "/dev/null");
  const std::string base =
      Commit({{"peakgate.json", kSuiteWithSetup},
              {".gitignore", ".venv"},
              {"install.sh", ReplaceAll(installer, "requirements.txt", "pins")},
              {"pins", "dep==10\n"},
              {"requirements.txt", "dep==10\n"},
              {"job.py", "import dep\n"}});
  Commit({{"requirements.txt", "dep==30\n"}});
  EXPECT_TRUE(
      Ended(Against(base), 1, {"both versions ran with 10", "Your \"setup\" is: sh install.sh"}));
}

TEST_F(Listed, TheChangedCallerOfASlowerPackageIsNotToBlame) {
  const std::string installer = ReplaceAll(kInstaller, "$SETUPS", "/dev/null") + R"sh(
echo "def spin(): return sum(i for i in range(COST * 100000))" >>"$site/dep.py")sh";
  const std::string job = "import dep\ndef step():\n    dep.spin()\nstep()\n";
  const std::string base = Commit({{"peakgate.json", kSuiteWithSetup},
                                   {".gitignore", ".venv\n__pycache__"},
                                   {"install.sh", installer},
                                   {"requirements.txt", "dep==2\n"},
                                   {"job.py", job}});
  Commit({{"requirements.txt", "dep==30\n"}, {"job.py", job + "unused = 1\n"}});
  const Ran ran = Against(base);
  EXPECT_TRUE(Ended(ran, 1, {"dep was 2, is 30", "step (job.py:3)*slower-function"}));
  EXPECT_EQ(ran.Count(":/job.py"), 0) << ran;
}

TEST_F(ListedCosts, TheOldSidesEnvironmentIsLentNoPackageOfTodays) {
  const std::string base = Commit(
      {{"peakgate.json", kSuiteWithSetup},
       {".gitignore", ".venv"},
       {"install.sh",
        "PYTHON3 -m venv --without-pip .venv\n"
        "for name in $(cat plugins); do touch $(echo .venv/lib/*/site-packages)/$name.py; done"},
       {"plugins", ""},
       {"job.py",
        "import importlib.util\nprint(30 if importlib.util.find_spec('slow') else 10, 'ms')\n"}});
  Commit({{"plugins", "slow"}});
  EXPECT_TRUE(Ended(Against(base), 1, {"is slower*+200.0%"}));
}

TEST_F(ListedCosts, NorIsAFolderOfPackagesThatIsNoEnvironment) {
  const std::string base =
      Commit({{"peakgate.json", R"x({"setup": "mkdir -p $(cat folders)", "suites": [
          {"name": "pip", "command": "echo $(ls deps | wc -l) ms", "cost": "([0-9]+) ms"},
          {"name": "npm", "command": "echo $(ls node_modules | wc -l) ms", "cost": "([0-9]+) ms"}]})x"},
              {".gitignore", "deps\nnode_modules"},
              {"folders", "deps/a-1.dist-info node_modules/a"}});
  Commit({{"folders", "deps/a-1.dist-info deps/b-1.dist-info node_modules/a node_modules/b"}});
  EXPECT_TRUE(Ended(Against(base), 1, {"pip is slower*+100.0%", "npm is slower*+100.0%"}));
}

TEST_F(ListedCosts, AnEditableInstallAndALighterScriptHideNothing) {
  const fs::path site = outside() / "site-packages";
  WriteFileQuickly(site / "project.pth", RealPath(source() / "src").native() + "\n");
  const auto job = [&](int calls) {
    return fmt::format(
        "import site\nsite.addsitedir('{}')\nimport model\nprint({} * model.COST, 'ms')\n",
        site.native(), calls);
  };
  const std::string base = Commit(
      {{"peakgate.json", R"x({"suites": [{"command": "PYTHON3 job.py", "cost": "([0-9]+) ms"}]})x"},
       {"src/model.py", "COST = 1\n"},
       {"job.py", job(4)}});
  Commit({{"src/model.py", "COST = 3\n"}, {"job.py", job(1)}});
  EXPECT_TRUE(Ended(Against(base), 1, {"is slower*+200.0%"}));
}

// As nanobench prints it. By the wall clock, it would take twice as long beside the other side.
constexpr const char* kSelfTimed = R"(#include <stdio.h>
#include <time.h>
static double Now(void) { struct timespec t; clock_gettime(CLOCK_MONOTONIC, &t); return t.tv_sec * 1e9 + t.tv_nsec; }
int main(void) {
  const double start = Now();
  while (clock() < MILLISECONDS * 1000) {}
  printf("| ns/op | op/s | err%% | total | benchmark\n|--:|--:|--:|--:|:--\n| %.2f | 1.00 | 0.0%% | 0.01 | `spin`\n", Now() - start);
})";

TEST_F(Listed, NanobenchSidesShareACpuAndEachHasItsOwnClock) {
  const std::string base = Commit(
      {{"peakgate.json",
        R"({"build": "mkdir -p build && cc b.c -o build/b", "suites": [{"kind": "nanobench", "program": "build/b"}]})"},
       {".gitignore", "build"},
       {"b.c", ReplaceAll(kSelfTimed, "MILLISECONDS", "15")}});
  Commit({{"b.c", ReplaceAll(kSelfTimed, "MILLISECONDS", "55")}});
  EXPECT_TRUE(Ended(
      Against(base), 1,
      {"b [spin] is slower", "at once on one CPU", "measured  5?.? ms*baseline takes 1?.? ms"}));
}

// Each program prints or writes the file beside it, in which one benchmark takes NS.
TEST_F(Listed, RunsFindWhatWasImportedFromTheirHarness) {
  struct Harness {
    const char* kind;
    const char* results;
    const char* workload;
  };
  for (const auto& [kind, results, workload] :
       {Harness{"nanobench",
                "| ns/op | op/s | err% | total | benchmark\n|--:|--:|--:|--:|:--\n"
                "| NS | 1.00 | 0.0% | 0.01 | `sort`\n",
                "nanobench [sort]"},
        Harness{"catch2",
                R"(<Catch2TestRun name="b"><TestCase name="a/b"><BenchmarkResults name="sort">)"
                R"(<mean value="NS"/></BenchmarkResults><OverallResult success="true"/>)"
                "</TestCase></Catch2TestRun>",
                "a/b [sort]"}}) {
    Write({{"b",
            "#!/bin/sh\nout=/dev/stdout\n"
            "while [ $# -gt 0 ]; do [ $1 = --out ] && out=$2; shift; done\n"
            "cat results >$out\n"}});
    fs::permissions(source() / "b", fs::perms::owner_all);
    Commit({{"peakgate.json",
             fmt::format(R"({{"suites": [{{"name": "{0}", "kind": "{0}", "command": "./b"}}]}})",
                         kind)},
            {"results", ReplaceAll(results, "NS", "1000.00")}});
    EXPECT_TRUE(Ended(Tool({"import", "results", "--this-machine", "--suite", kind}), 0));
    Commit({{"results", ReplaceAll(results, "NS", "3000.00")}});
    EXPECT_TRUE(Ended(Tool({"run"}), 1, {workload + std::string(" is slower*+200")}));
    // Whether stored numbers fail it depends on how long the run took.
    EXPECT_THAT(Tool({"run"}, {{"PEAKGATE_REPLAY", "off"}}).text,
                testing::HasSubstr("+200.0% against a stored number"));
  }
}

TEST_F(Listed, SetupIsStoppedBeforeItChangesASharedEnvironment) {
  const fs::path module = outside() / "shared/lib/python3/site-packages/dep.py";
  WriteFileQuickly(module, "today's");
  const std::string base =
      Commit({{"peakgate.json",
               fmt::format(R"({{"setup": "echo old >'{}'", "suites": [{{"command": "true"}}]}})",
                           module.native())}});
  Commit({{"README", ""}});
  const Words stopped = {"\"setup\" was stopped before it changed*dep.py"};
  EXPECT_TRUE(Ended(Against(base), 2, stopped));
  Commit({{"peakgate.json", R"({"setup": "true", "suites": [{"command": "true"}]})"}});
  EXPECT_TRUE(Ended(Against(base), 1, stopped));
  EXPECT_EQ(ReadFile(module), "today's");
}

TEST_F(Listed, AnInstalledCopyThatIsOutOfDateIsNoPass) {
  WriteFileQuickly(outside() / "site-packages/pack/__init__.py", Model(1));
  const std::string base = Commit(
      {{"peakgate.json",
        fmt::format(
            R"({{"suites": [{{"command": "PYTHON3 job.py", "env": {{"PYTHONPATH": "{}/site-packages"}}}}]}})",
            outside().native())},
       {"src/pack/__init__.py", Model(1)},
       {"job.py", "import pack\n"}});
  Commit({{"src/pack/__init__.py", Model(9)}});
  EXPECT_TRUE(Ended(Against(base), 1, {"which is not today's*src/pack/__init__.py"}));
}

}  // namespace
}  // namespace peakgate
