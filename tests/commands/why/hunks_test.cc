#include "commands/why/hunks.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <random>

#include "commands/why/hunk_hints.h"
#include "core/system/error.h"
#include "core/system/paths.h"
#include "support/scratch_repository.h"

namespace peakgate::why {
namespace {

class WhyHunks : public testing::Test {
 protected:
  // Nothing leaves the file out of that version.
  void Change(const std::string& name, const std::optional<std::string>& before,
              const std::optional<std::string>& after) {
    if (before) WriteFileQuickly(versions_.old_root / name, *before);
    if (after) WriteFileQuickly(versions_.new_root / name, *after);
    versions_.names.insert(name);
  }

  Hunks Split() const { return {versions_, folder_.path() / "scratch"}; }

  fs::path CopyOf(const fs::path& root) const {
    fs::path copy = folder_.path() / (root.filename().native() + " copy");
    fs::remove_all(copy);
    fs::copy(root, copy, fs::copy_options::recursive | fs::copy_options::copy_symlinks);
    return copy;
  }

  static Fields ContentsOf(const fs::path& root) {
    Fields contents;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(root))
      contents[entry.path().lexically_relative(root)] = DescribeFileOrLink(entry.path());
    return contents;
  }

  // Lines that keep two hunks apart.
  static std::string Apart(const std::vector<std::string>& lines) {
    std::string text = lines.front();
    for (std::size_t i = 1; i < lines.size(); ++i) {
      for (int k = 0; k < 40; ++k) text += fmt::format("// {} {}\n", i, k);
      text += lines[i];
    }
    return text;
  }

  TemporaryFolder folder_;
  Versions versions_{folder_.path() / "old", folder_.path() / "new"};
};

TEST_F(WhyHunks, ThePatchGivesWhatWasBuiltForAnySubset) {
  Change("a b/odd \"name\xff.cc", Apart({"", "x\r\n", "gone\n", "end"}),
         Apart({"start\n", "y\r\n@@ -1 +1 @@\n", "", "end\n"}));
  Change("new/__init__.py", std::nullopt, "");
  Change("removed.txt", "text\n", std::nullopt);
  Change("data.bin", std::string("a\0b", 3), std::string("a\0c", 3));
  Change("before.h", Apart({"1\n", "2\n"}), std::nullopt);
  Change("after.h", std::nullopt, Apart({"1\n", "3\n"}));
  versions_.old_names["after.h"] = "before.h";
  Change("run.sh", "1\n", "2\n");
  fs::permissions(versions_.new_root / "run.sh", fs::perms::owner_exec, fs::perm_options::add);
  Change("link", "a file\n", std::nullopt);
  fs::create_symlink("run.sh", versions_.new_root / "link");
  Change("same.txt", "same\n", "same\n");
  const Hunks hunks = Split();
  ASSERT_EQ(hunks.list().size(), 12U);
  EXPECT_EQ(hunks.list()[4].name, "after.h:42");
  EXPECT_EQ(hunks.list()[5].name, "after.h  (renamed from before.h)");

  const fs::path tree = CopyOf(versions_.old_root);
  WriteEdits(hunks.EditsWithout({}), tree);
  EXPECT_EQ(ContentsOf(tree), ContentsOf(versions_.new_root));
  std::mt19937 random(1);
  for (int round = 0; round < 20; ++round) {
    Subset undone;
    for (std::size_t i = 0; i < hunks.list().size(); ++i) {
      if (round == 0 || random() % 2 == 0) undone.insert(i);
    }
    WriteEdits(hunks.EditsWithout(undone), tree);
    if (round == 0) {
      EXPECT_EQ(ContentsOf(tree), ContentsOf(versions_.old_root));
    }
    const fs::path patched = CopyOf(versions_.new_root);
    WriteFileQuickly(folder_.path() / "patch", hunks.PatchThatUndoes(undone));
    GitIn(patched, {"apply", folder_.path() / "patch"});
    EXPECT_EQ(ContentsOf(patched), ContentsOf(tree)) << round;
    EXPECT_THAT(WriteEdits(hunks.EditsWithout(undone), tree).names, testing::IsEmpty());
  }
}

TEST_F(WhyHunks, NoEditGoesThroughALink) {
  const fs::path users = folder_.path() / "users";
  WriteFileQuickly(users / "file", "theirs");
  Change("folder/file", "old", std::nullopt);
  Change("folder", std::nullopt, std::nullopt);
  fs::create_directory(versions_.new_root);
  fs::create_directory_symlink(users, versions_.new_root / "folder");
  const Hunks hunks = Split();
  ASSERT_EQ(hunks.list().size(), 2U);
  const fs::path tree = CopyOf(versions_.old_root);
  WriteEdits(hunks.EditsWithout({}), tree);
  EXPECT_THROW(WriteEdits(hunks.EditsWithout({1}), tree), Error);
  WriteEdits(hunks.EditsWithout({0, 1}), tree);
  EXPECT_EQ(ReadFile(tree / "folder/file"), "old");
  EXPECT_EQ(ReadFile(users / "file"), "theirs");
}

TEST_F(WhyHunks, TheProfilesLineIsSuspectAndANewNameTiesItsUsers) {
  Change("CMakeLists.txt", "add_library(a a.cc)\n", "add_library(a a.cc b.cc)\n");
  Change("a.cc", Apart({"", "int x = 1;\n", "int y = 1;\n", "int z = 1;\n"}),
         Apart({"int kTwo = 2;\n", "int x = kTwo;\n", "int y = 2; // kTwo\n", "int z = 2;\n"}));
  Change("b.cc", std::nullopt, "int x;\n");
  const std::vector<Difference> list = DifferencesOf(
      Split(),
      {{.id = "slower-function", .cause = "Sum<int>::Add (a.cc:83) takes 3 ms of a call"}});
  ASSERT_EQ(list.size(), 6U);
  EXPECT_EQ(list[0].group, list[5].group);
  EXPECT_EQ(list[1].group, list[2].group);
  EXPECT_EQ((std::set{list[0].group, list[1].group, list[3].group, list[4].group}).size(), 4U);
  EXPECT_GT(list[3].suspicion, 10 * list[4].suspicion);
  EXPECT_GT(list[4].suspicion, list[0].suspicion);
}

TEST_F(WhyHunks, AreNamedByTheirFunctionAndByNoOtherLine) {
  const auto change_below = [&](const std::string& name, const std::string& line) {
    Change(name, line + "\n  1\n", line + "\n  2\n");
  };
  change_below("a.cc", "int Sum<int>::Add(const char* key = \"secret\") {");
  change_below("b.py", "class Parser(Base):");
  change_below("c.sh", "KEY=secret(1)");
  change_below("d.yml", "key: secret(1)");
  const Hunks hunks = Split();
  std::vector<std::string> names;
  for (const Hunk& hunk : hunks.list()) names.push_back(hunk.name);
  EXPECT_THAT(names, testing::ElementsAre("a.cc:2  (near Add)", "b.py:2  (near Parser)", "c.sh:2",
                                          "d.yml:2"));
}

}  // namespace
}  // namespace peakgate::why
