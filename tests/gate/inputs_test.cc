#include "gate/regression/inputs.h"

#include <gmock/gmock.h>

#include <fstream>
#include <thread>

#include "core/system/content_hash.h"

namespace peakgate {
namespace {

struct Inputs : testing::Test {
  Inputs() {
    project.suite.source_dir = folder.path() / "source";
    project.suite.build_dir = folder.path() / "source/build";
    WriteFileAtomically(data, "one");
  }

  std::optional<InputList> List(const FileUse& use) const {
    return ListInputs(project, start, use, {});
  }
  std::string Hash(const InputList& inputs, const std::string& driver = "") const {
    return HashInputs(project, project.suite, start, inputs, driver);
  }

  TemporaryFolder folder;
  fs::path data = folder.path() / "source/data/a.txt";
  Project project;
  Command start{.arguments = {"/bin/sh"}, .variables = {}};
};

TEST_F(Inputs, AreNamedAlikeInEveryCheckout) {
  const FileUse use{
      .is_known = true,
      .read = {data, folder.path() / "source/build/made", folder.path() / "source/out"},
      .missing = {"/etc/absent"},
      .written = {folder.path() / "source/out"},
      .variables = std::set<std::string>{"GTEST_COLOR", "SIZE"}};
  const InputList inputs = List(use).value();
  EXPECT_THAT(inputs.files,
              testing::UnorderedElementsAre("/etc/absent", "<build>/made", "<source>/data/a.txt"));
  EXPECT_THAT(inputs.variables, testing::ElementsAre("SIZE"));
  const std::string hash = Hash(inputs);
  fs::rename(project.suite.source_dir, folder.path() / "moved");
  project.suite.source_dir = folder.path() / "moved";
  project.suite.build_dir = folder.path() / "elsewhere";
  EXPECT_EQ(Hash(inputs), hash);
}

TEST_F(Inputs, AreUnknownWhereAnyCannotBeSeen) {
  EXPECT_TRUE(List({.is_known = true}));
  EXPECT_FALSE(List({}));
  EXPECT_FALSE(List({.is_known = true, .programs = {"/bin/sh", "/bin/true"}}));
  EXPECT_FALSE(List({.is_known = true, .shared = {"port 80"}}));
  EXPECT_FALSE(List({.is_known = true, .has_connected = true}));
  EXPECT_FALSE(List({.is_known = true, .updated = {data}}));
  EXPECT_FALSE(List({.is_known = true, .read = {"/caf\xe9"}}));
  FileUse many{.is_known = true};
  for (int i = 0; i < 300; ++i) many.read.insert(folder.path() / std::to_string(i));
  EXPECT_FALSE(List(many));
  EXPECT_EQ(Hash({.files = {"/dev/null"}}), "");
}

TEST_F(Inputs, OfAProgramThatDoesNotTellItsVariablesAreAllOfThem) {
  const InputList inputs = List({.is_known = true}).value();
  const std::string hash = Hash(inputs);
  start.variables["ANY"] = "1";
  EXPECT_NE(Hash(inputs), hash);
}

TEST_F(Inputs, EachChangeGivesAnotherHash) {
  const InputList inputs{.files = {"<source>/data", "<source>/data/a.txt", "<source>/later"},
                         .examined = {"<source>/marker"},
                         .variables = {".", "SIZE"}};
  std::set<std::string> hashes = {"", Hash(inputs)};
  const auto is_new = [&] { return hashes.insert(Hash(inputs)).second; };
  start.variables["UNREAD"] = "1";
  EXPECT_FALSE(is_new());
  for (const char* name : {"data/a.txt", "data/b.txt", "later", "marker"}) {
    WriteFileAtomically(project.suite.source_dir / name, "two");
    EXPECT_TRUE(is_new()) << name;
  }
  for (const char* name : {"SIZE", "GLIBC_TUNABLES", "OPENBLAS_CORETYPE"}) {
    start.variables[name] = "1";
    EXPECT_TRUE(is_new()) << name;
  }
  start.arguments.emplace_back("--size=2");
  EXPECT_TRUE(is_new());
  start.directory = folder.path();
  EXPECT_TRUE(is_new());
  EXPECT_FALSE(hashes.contains(Hash(inputs, "NVIDIA 590.44")));
}

TEST_F(Inputs, AFileIsHashedAgainAfterAnEditThatKeepsItsSizeAndTime) {
  const fs::file_time_type time = fs::last_write_time(data);
  std::this_thread::sleep_for(Seconds(0.1));
  EXPECT_EQ(HashUnlessKnown(data), HashText("one"));
  std::ofstream(data) << "two";
  fs::last_write_time(data, time);
  std::this_thread::sleep_for(Seconds(0.1));
  EXPECT_EQ(HashUnlessKnown(data), HashText("two"));
}

}  // namespace
}  // namespace peakgate
