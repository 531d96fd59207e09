#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "sides/changes/renamed_tests.h"
#include "sides/changes/test_files.h"
#include "sides/changes/tokens.h"
#include "sides/rebuild/changed_settings.h"
#include "support/scratch_repository.h"

namespace peakgate {
namespace {

using Sources = std::map<std::string, std::string>;

// One commit, and edits of it.
class Changed : public testing::Test {
 protected:
  void Start(const Sources& before, const Sources& after) {
    for (const auto& [name, text] : before) WriteFileQuickly(repository_.root() / name, text);
    commit_ = repository_.Commit();
    for (const auto& [name, text] : after) {
      WriteFileQuickly(repository_.root() / name, text);
      if (text.empty()) fs::remove(repository_.root() / name);
    }
    repository_.Commit();
    project_.suite = {.source_dir = repository_.root(),
                      .build_dir = repository_.outside(),
                      .cmake = "cmake",
                      .sources = {repository_.root() / "perf.cc"}};
    project_.repository = OpenRepository(repository_.root());
  }

  std::string KeyBefore(const std::string& test, const std::string& key) const {
    return NameBefore(TestsRenamedSince(project_, commit_), {test, key})
        .value_or(WorkloadName())
        .key;
  }

  SettingChanges OfOption(const std::string& recorded, const std::string& today) const {
    WriteFileQuickly(project_.suite.build_dir / "CMakeCache.txt", "SIMD:BOOL=" + today + "\n");
    return SettingsChangedSince(
        project_, {.commit = commit_},
        {.environment = {.options = {{"SIMD", recorded}}}, .figures = {.cores = 1}}, {});
  }

  Project project_;
  std::string commit_;

 private:
  ScratchRepository repository_;
};

TEST(TestCode, IsToldByWhatItHolds) {
  EXPECT_TRUE(IsTestCode(TokensOf("  #  include \"peakgate/peakgate.h\"\r\n")));
  EXPECT_TRUE(IsTestCode(TokensOf("#include \"common.h\"\nTEST_F(A, B) {}")));
  EXPECT_FALSE(IsTestCode(TokensOf("#include <gtest/gtest_prod.h>\nFRIEND_TEST(A, B);")));
  EXPECT_FALSE(IsTestCode(TokensOf("// TEST(A, B) {}\nauto text = R\"(TEST(A, B) {})\";")));
}

TEST_F(Changed, CommentIsNoChangeAndAWordInAPathMakesNoTest) {
  Start({{"perf.cc", "#include \"lib/hit_test.h\"\nTEST(S, A) { F(1'000); }"},
         {"lib/hit_test.h", "int F(int) { return 1; }"}},
        {{"perf.cc",
          "#include \"lib/hit_test.h\"\n/* Why. */ TEST(S, A) {\n  F(1'000);  // it's fast\n}"},
         {"lib/hit_test.h", "int F(int) { return 3; }"}});
  EXPECT_THAT(TestFilesSince(project_, commit_)->changed, testing::IsEmpty());
  EXPECT_THAT(TestFilesSince(project_, commit_)->files,
              testing::ElementsAre(testing::Key("perf.cc")));
}

TEST_F(Changed, RenamedHeaderStaysTheOldCodeAndAHelperIsToldApart) {
  const std::string code = "int F();\nint G();\nint H();\nint I();\n";
  Start({{"perf.cc", "#include \"a.h\"\n#include \"size.h\"\nTEST(S, A) {}"},
         {"a.h", code},
         {"size.h", "int n = 4;"}},
        {{"perf.cc", "#include \"b.h\"\n#include \"size.h\"\nTEST(S, A) {}"},
         {"a.h", ""},
         {"b.h", code},
         {"size.h", "int n = 1;"}});
  EXPECT_EQ(TestFilesSince(project_, commit_)->files.at("b.h"), "#include \"a.h\"\n");
  EXPECT_THAT(TestFilesSince(project_, commit_)->helpers,
              testing::ElementsAre(testing::Key("size.h")));
}

TEST_F(Changed, TestsThatMatchApartFromNamesAreTheSame) {
  Start({{"perf.cc",
          "TEST_P(S, Parse) { EXPECT_NO_REGRESSION(W(Parse)); } TYPED_TEST(T, A) { G(1); } TEST(S, "
          "N) { W().Name(\"x\"); }"
          "TEST(S, Dropped) { EXPECT_NO_REGRESSION(W(Old)); } void BM_A(benchmark::State& s) { "
          "G(2); }"},
         {"lib.cc", "int Parse(), Old(), Other();"}},
        {{"perf.cc",
          "TEST(S, Added) { EXPECT_NO_REGRESSION(W(Other)); } TEST_P(S, Read) { "
          "EXPECT_NO_REGRESSION(W(Read)); } TYPED_TEST(U, B) { G(1); }"
          "TEST(S, N) { W().Name(\"y\"); } void BM_B(benchmark::State& s) { G(2); }"},
         {"lib.cc", "int Read(), Old(), Other();"}});
  EXPECT_EQ(KeyBefore("Sizes/S.Read/1", "Sizes/S.Read/1 @allocations"),
            "Sizes/S.Parse/1 @allocations");
  EXPECT_EQ(KeyBefore("U/0.B", "U/0.B"), "T/0.A");
  EXPECT_EQ(KeyBefore("S.N", "S.N [y]"), "S.N [x]");
  EXPECT_EQ(KeyBefore("BM_B/64", "BM_B/64"), "BM_A/64");
  EXPECT_EQ(KeyBefore("S.Added", "S.Added"), "");
  EXPECT_THAT(TestsRenamedSince(project_, commit_).gone,
              testing::ElementsAre(testing::Key("S.Dropped")));
}

TEST_F(Changed, OptionThatAScriptLosesIsTheProjects) {
  Start({{"ci.sh", "cmake -B b -DSIMD:BOOL=1 .\n"}}, {{"ci.sh", "cmake -B b .\n"}});
  EXPECT_EQ(OfOption("ON", "OFF").of_project.at(0).old_value, "1");
  EXPECT_THAT(OfOption("OFF", "OFF").of_project, testing::IsEmpty());
}

TEST_F(Changed, OptionOfAnotherJobIsThatJobsOwn) {
  Start({{"ci.sh", "cmake -DSIMD=ON .\n"}, {"README.md", "-DSIMD=ON"}},
        {{"ci.sh", "cmake -DSIMD=ON .\ncmake -DSIMD=OFF .\n"}, {"README.md", "Build it."}});
  EXPECT_THAT(OfOption("ON", "OFF").of_project, testing::IsEmpty());
  EXPECT_EQ(OfOption("ON", "OFF").of_job.size(), 1);
}

}  // namespace

}  // namespace peakgate
