#include <random>

#include "core/system/text.h"
#include "diagnosis/binaries/code_shape.h"
#include "diagnosis/binaries/functions.h"
#include "elf/loader.h"
#include "examples.h"
#include "support/error_text.h"
#include "workshop.h"

namespace peakgate {
namespace {

class Binaries : public testing::Test, public Workshop {
 protected:
  void SetUp() override { SKIP_UNLESS_X86(); }

  // What is found in it, which must be the same once it is stripped.
  std::vector<std::string> Ids(const std::string& arguments, const char* compiler = kCxx) const {
    Compile("app", arguments, compiler);
    Execute("strip", "app -o stripped");
    std::vector<std::string> ids = IdsOf(Inspect("app"));
    EXPECT_EQ(IdsOf(Inspect("stripped")), ids) << arguments;
    return ids;
  }

  ElfFunction FunctionIn(const std::string& file, const std::string& name) const {
    const ElfFile elf(Path(file));
    for (const ElfFunction& function : ListFunctions(elf)) {
      if (DisplayName(function) == name) return {function.address, function.size, {}};
    }
    throw Error("{} has no {}", file, name);
  }
};

TEST_F(Binaries, OptimisationAndWidthAreReadFromTheInstructions) {
  for (const char* compiler : {kCxx, kClang}) {
    if (!fs::exists(compiler)) continue;
    SCOPED_TRACE(compiler);
    EXPECT_THAT(Ids("kernel.cc main.cc -O0", compiler),
                ElementsAre("unoptimized-build", "narrow-isa"));
    EXPECT_THAT(FirstText(Inspect("app")), AllOf(HasSubstr("Axpy"), HasSubstr("=Release")));
    EXPECT_THAT(Ids("kernel.cc main.cc -O0 -march=x86-64-v3", compiler),
                ElementsAre("unoptimized-build"));
    EXPECT_THAT(Ids("kernel.cc main.cc -O3 -march=x86-64", compiler), ElementsAre("narrow-isa"));
    EXPECT_THAT(Ids("kernel.cc main.cc -O1 -march=x86-64-v3 -fno-omit-frame-pointer "
                    "-fstack-protector-all",
                    compiler),
                IsEmpty());
  }
}

TEST_F(Binaries, NarrowCodeIsNoFindingOnANarrowCpu) {
  Compile("app", "kernel.cc main.cc -O2 -g -march=x86-64");
  Facts facts = Inspect("app");
  EXPECT_THAT(FirstText(facts), HasSubstr("(Axpy) are compiled for SSE2, on a CPU with AVX2"));
  if (facts.program.modules[0].compiler.starts_with("GNU")) {
    EXPECT_THAT(FirstText(facts), AllOf(HasSubstr("-march=x86-64 "), HasSubstr("-O2")));
  }
  facts.host.machine.instruction_sets = {"SSE4"};
  EXPECT_THAT(IdsOf(facts), IsEmpty());
}

TEST_F(Binaries, SanitizersAndCoverageAreFoundAlsoWhenStripped) {
  for (const auto& [flag, name] : {std::pair{"-fsanitize=address", "AddressSanitizer"},
                                   {"-fsanitize=undefined", "UndefinedBehaviorSanitizer"},
                                   {"--coverage", "coverage"}}) {
    EXPECT_THAT(Ids(fmt::format("kernel.cc main.cc -O2 -march=x86-64-v3 {}", flag)),
                ElementsAre("unoptimized-build"));
    EXPECT_THAT(FirstText(Inspect("app")), HasSubstr(name));
  }
}

TEST_F(Binaries, RunTimeDispatchIsNoFinding) {
  Write("clones.cc", fmt::format(R"(__attribute__((target_clones("avx2", "default"))) {}
                                    int main(int n, char** v) {{ Axpy(n, 2, (double*)v, (double*)*v); }})",
                                 kAxpySource));
  EXPECT_THAT(Ids("clones.cc -O3 -march=x86-64"), IsEmpty());
  Write("by_hand.cc", R"(
    __attribute__((target("avx2,fma"), noinline)) void Wide(int n, const float* x, float* y) {
      for (int i = 0; i < n; ++i) y[i] += 3 * x[i];
    }
    void (*chosen)(int, const float*, float*) = __builtin_cpu_supports("avx2") ? Wide : nullptr;)");
  EXPECT_THAT(Ids("by_hand.cc kernel.cc main.cc -O3 -march=x86-64"), IsEmpty());
}

TEST_F(Binaries, CodeWithoutArithmeticToSpeakOfIsNoFinding) {
  Write("plain.cc", R"(
    struct Node { long calls, bytes; Node* next; };
    void Count(Node* node) {
      for (; node; node = node->next) node->calls += 1, node->bytes += 64;
    }
    double data[4096];
    int main(int n, char** words) {
      unsigned hash = 0;
      for (const char* c = words[0]; *c; ++c) hash = hash * 31 + *c;
      for (int i = 0; i < n; ++i) data[i] = 0.5 * i + 1;
      double sum = 0;
      for (int i = 0; i < n; ++i) sum += data[i];
      return hash + (sum > 3);
    })");
  EXPECT_THAT(Ids("plain.cc -O3 -march=x86-64"), IsEmpty());
}

TEST_F(Binaries, VectorisedIntegerLoopsCount) {
  Write("add.cc",
        "void Add(int n, const int* a, int* b) { for (int i = 0; i < n; ++i) b[i] += a[i]; }");
  EXPECT_THAT(Ids("add.cc -shared -O3 -march=x86-64"), ElementsAre("narrow-isa"));
}

TEST_F(Binaries, SystemFilesHaveNoSeriousFinding) {
  for (const char* file : {"/bin/sh", "/usr/bin/git", kCxx}) {
    EXPECT_FALSE(AnyNeedsAction(Diagnose(Inspect(file)))) << FirstText(Inspect(file));
  }
}

TEST_F(Binaries, OwnLibraryIsFoundByTheLoadersRulesAndJudged) {
  Compile("slow/libengine.so", "kernel.cc -shared -fPIC -O2 -march=x86-64");
  Compile("fast/libengine.so", "kernel.cc -shared -fPIC -O2 -march=x86-64-v3");
  const std::string link = "main.cc -O2 -march=x86-64-v3 -Lslow -lengine -Wl,-rpath,$ORIGIN/slow,";
  Compile("runpath", link + "--enable-new-dtags");
  Compile("rpath", link + "--disable-new-dtags");
  EXPECT_THAT(FirstText(Inspect("runpath")), HasSubstr("loops in libengine.so (Axpy)"));
  EXPECT_THAT(FirstText(Inspect("runpath", "-O2 -mavx2")), HasSubstr("-mavx2 was asked for"));
  const auto loaded = [&](const std::string& program) {
    return InspectProgram({.suite = {.executable = Path(program)},
                           .variables = {{"LD_LIBRARY_PATH", Path("fast")}}})
        .modules.at(1)
        .path;
  };
  EXPECT_EQ(loaded("runpath"), Path("fast/libengine.so"));
  EXPECT_EQ(loaded("rpath"), Path("slow/libengine.so"));
  fs::remove(Path("slow/libengine.so"));
  EXPECT_EQ(Inspect("rpath").program.missing_libraries.at(0).name, "libengine.so");
}

TEST_F(Binaries, LibraryIsTooOldWhereTheLoaderWouldRefuseItsVersions) {
  Write("new.map", "ENGINE_2 { global: *; };");
  Write("old.map", "ENGINE_1 { global: *; };");
  Compile("new/libengine.so", "kernel.cc -shared -fPIC -Wl,--version-script=new.map");
  Compile("old/libengine.so", "kernel.cc -shared -fPIC -Wl,--version-script=old.map");
  Compile("plain/libengine.so", "kernel.cc -shared -fPIC");
  const fs::path program = Compile("app", "main.cc -Lnew -lengine");
  const auto missing_with = [&](const char* folder) {
    return FindLinkedLibraries(program, {{"LD_LIBRARY_PATH", Path(folder)}}).missing_versions;
  };
  EXPECT_TRUE(missing_with("new").empty());
  EXPECT_TRUE(missing_with("plain").empty());
  const std::vector<MissingVersion> missing = missing_with("old");
  ASSERT_EQ(missing.size(), 1U);
  EXPECT_EQ(missing[0].library, Path("old/libengine.so"));
  EXPECT_EQ(missing[0].version, "ENGINE_2");
  EXPECT_EQ(missing[0].needed_by, fs::canonical(program));
}

TEST_F(Binaries, RelativeAndEmptySearchFoldersStartWhereTheProgramDoes) {
  const fs::path library = Compile("lib/libengine.so", "kernel.cc -shared -fPIC");
  const fs::path program = Compile("app", "main.cc -Llib -lengine");
  const auto found = [&](const char* folders, const char* directory) {
    return FindLinkedLibraries(program, {{"LD_LIBRARY_PATH", folders}}, Path(directory))
        .by_name.at("libengine.so")
        .lexically_normal();
  };
  EXPECT_EQ(found("lib", "."), library);
  EXPECT_EQ(found("/nonexistent:", "lib"), library);
  EXPECT_EQ(found("", "lib"), "");
  Write("lib/libengine.so", "");
  EXPECT_THAT(FindLinkedLibraries(program, {{"LD_LIBRARY_PATH", Path("lib")}}).damage,
              testing::ElementsAre(HasSubstr("libengine.so: is empty")));
}

// With peakgate's probes for every instruction set, its statistics, and GoogleTest.
TEST_F(Binaries, PeakgatesOwnCodeNeitherMasksNorCausesAFinding) {
  const auto ids = [&](const std::string& flags) {
    Compile("user.o", "-c kernel.cc " + flags);
    fs::copy_file(kClientLibrary, Path("client.a"), fs::copy_options::skip_existing);
    fs::copy_file(kBaseLibrary, Path("base.a"), fs::copy_options::skip_existing);
    fs::copy_file(kGoogleTest, Path("gtest.a"), fs::copy_options::skip_existing);
    Compile("suite",
            "-O2 main.cc user.o -Wl,--whole-archive client.a base.a gtest.a "
            "-Wl,--no-whole-archive,--unresolved-symbols=ignore-all,-S");
    Execute("strip", "suite -o stripped");
    std::vector<std::vector<std::string>> found;
    for (const char* name : {"suite", "stripped"}) {
      Facts facts = Inspect(name);
      EXPECT_TRUE(facts.program.modules[0].holds_peakgate);
      facts.program.modules[0].instrumentation.clear();  // these tests may be built with one
      found.push_back(IdsOf(facts));
    }
    EXPECT_EQ(found[0], found[1]) << flags;
    return found[0];
  };
  EXPECT_THAT(ids("-O2 -march=x86-64"), ElementsAre("narrow-isa"));
  EXPECT_THAT(ids("-O0 -march=x86-64-v3"), ElementsAre("unoptimized-build"));
  EXPECT_THAT(ids("-O2 -march=x86-64-v3"), IsEmpty());
}

// These flags are Bazel's defaults.
TEST_F(Binaries, PeakgatesOwnCodeLinksWithGoldWhereUnusedSectionsAreDiscarded) {
  if (!fs::exists("/usr/bin/ld.gold")) GTEST_SKIP() << "no gold";
  fs::copy_file(kOwnCodeMark, Path("mark.h"));
  Write("marked.cc", "#include \"mark.h\"\n");
  Compile("app",
          "-O2 main.cc kernel.cc marked.cc -ffunction-sections -Wl,--gc-sections -fuse-ld=gold");
  EXPECT_TRUE(Inspect("app").program.modules[0].holds_peakgate);
}

TEST_F(Binaries, OneUnoptimisedUnitIsFoundAmongAThousandFunctions) {
  Compile("kernel.o", "-c kernel.cc -O0 -march=x86-64-v3");
  EXPECT_THAT(Ids("main.cc kernel.o -O2 -static"), ElementsAre("unoptimized-build"));
}

TEST_F(Binaries, TraceJudgesOnlyWhereTheTimeGoes) {
  Write("idle.cc", "int Idle(int n) { int s = 0; for (int i = 0; i < n; ++i) s ^= i; return s; }");
  Compile("idle.o", "-c idle.cc -O0");
  Compile("app", "kernel.cc main.cc idle.o -O2 -march=x86-64");
  const auto traced_in = [&](const std::string& function) {
    Facts facts = ExampleFacts();
    facts.program =
        InspectProgram({.suite = {.executable = Path("app")},
                        .hot_spots = std::vector<HotSpot>{
                            {Path("app"), FunctionIn("app", function).address + 1, 0.9}}});
    return facts;
  };
  EXPECT_THAT(IdsOf(traced_in("Idle")), ElementsAre("unoptimized-build"));
  EXPECT_THAT(IdsOf(traced_in("Axpy")), ElementsAre("narrow-isa"));
  EXPECT_THAT(FirstText(traced_in("Axpy")),
              StartsWith("90% of the time goes to loops in app (Axpy)"));
  EXPECT_THAT(IdsOf(traced_in("main")), IsEmpty());

  Facts in_no_file = ExampleFacts();
  in_no_file.program =
      InspectProgram({.suite = {.executable = Path("app")}, .hot_spots = std::vector<HotSpot>()});
  EXPECT_THAT(IdsOf(in_no_file), IsEmpty());
}

TEST(FunctionNames, AreShortAndNameTheTestThatAWorkloadIsInlinedInto) {
  EXPECT_EQ(DisplayName({.name = "_ZN2la3DotIdEET_PKS1_i"}), "la::Dot");
  EXPECT_EQ(
      DisplayName(
          {.name = "_ZN8peakgate8internal6RepeatIZN15Blas_Dgemm_Test8TestBodyEvEUlvE_EEvRT_m"}),
      "Blas_Dgemm_Test::TestBody");
  EXPECT_EQ(DisplayName({.address = 0x1240}), "the function at 0x1240");
}

TEST_F(Binaries, MovedCodeKeepsItsShapeAndEditedCodeDoesNot) {
  const auto shape = [&](const std::string& before, const std::string& factor) {
    Write("moved.cc", fmt::format(R"({}
      extern "C" int rand();
      int total;
      void Work(int n) {{ for (int i = 0; i < n; ++i) total += rand() * {}; }})",
                                  before, factor));
    Compile("moved.so", "moved.cc -shared -fPIC -O2 -falign-functions=1 -falign-loops=32");
    const ElfFunction work = FunctionIn("moved.so", "Work");
    return CodeShape(Path("moved.so"), work.address, work.size).value_or("(none)");
  };
  const std::string original = shape("", "77");
  EXPECT_EQ(shape("int more[99]; int Other(int a) { return more[a] * a + 5; }", "77"), original);
  EXPECT_NE(shape("", "78"), original);
  EXPECT_FALSE(CodeShape(Path("moved.so"), 1 << 30, 16));
}

TEST_F(Binaries, WhatIsNoBinaryForThisMachineIsAClearError) {
  const std::string whole = ReadFile(Compile("app", "kernel.cc main.cc -O2"));
  const auto error = [&](std::string_view content) {
    Write("bad", content);
    return ErrorTextOf([&] { Inspect("bad"); });
  };
  for (const std::size_t size :
       {std::size_t{20}, std::size_t{100}, whole.size() / 2, whole.size() - 1}) {
    EXPECT_THAT(error(whole.substr(0, size)), StartsWith(Path("bad: is truncated"))) << size;
  }
  EXPECT_THAT(error(std::string(whole).replace(18, 1, "\xB7")), HasSubstr("built for aarch64"));
  EXPECT_THAT(error(std::string(whole).replace(4, 1, "\1")), HasSubstr("built for 32-bit"));
  EXPECT_THAT(error(""), HasSubstr("is empty"));
  EXPECT_THAT(error("#!/bin/sh\n"), HasSubstr("is a script"));
  EXPECT_THAT(error("MZ..."), HasSubstr("Windows"));
  EXPECT_THAT(error(ReadFile(Compile("kernel.o", "-c kernel.cc"))), HasSubstr("an object file"));
  EXPECT_THAT(ErrorTextOf([&] { Inspect("."); }), HasSubstr("not a regular file"));
  EXPECT_THAT(ErrorTextOf([&] { Inspect("none"); }), HasSubstr("No such file"));
}

TEST_F(Binaries, DamageGivesFactsOrAnErrorThatNamesTheFile) {
  const std::string whole =
      ReadFile(Compile("app", "kernel.cc -shared -nostdlib -O2 -g -Wl,-z,noseparate-code"));
  std::mt19937 random(1);
  int errors = 0;
  for (int round = 0; round < 300; ++round) {
    std::string damaged = whole;
    for (int i = 0; i < 12; ++i) damaged[random() % damaged.size()] = static_cast<char>(random());
    Write("bad", damaged);
    const std::string error = ErrorTextOf([&] { Diagnose(Inspect("bad")); });
    if (error == "(no error)") continue;
    ++errors;
    EXPECT_THAT(error, StartsWith(Path("bad")));
  }
  EXPECT_GT(errors, 10);
  EXPECT_LT(errors, 290);
}

}  // namespace
}  // namespace peakgate
