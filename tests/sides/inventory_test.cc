#include "sides/tree/inventory.h"

#include <gmock/gmock.h>

#include "core/system/paths.h"
#include "observe/tracer/tracer.h"
#include "sides/tree/checkout.h"

namespace peakgate {
namespace {

class Inventory : public testing::Test {
 protected:
  Inventory() {
    for (const char* name : {"a", "b", "c", "folder/d"}) WriteFileAtomically(tree_ / name, name);
    fs::create_symlink("a", tree_ / "link");
    TakeInventory(entry_.path(), "run");
    MarkTreeInUse(entry_.path());
  }

  std::string Listing() const {
    return RunCaptured({{"sh", "-c",
                         "find . -type f -printf '%p %m %T@\n' -exec cat {} \\; -o -printf '%p %y "
                         "%l\n' | sort"},
                        tree_})
        .output;
  }

  TemporaryFolder entry_;
  fs::path tree_ = TreeOf(RealPath(entry_.path()));
};

TEST_F(Inventory, UndoesAllThatATracedRunDid) {
  const std::string before = Listing();
  Tracer tracer({.tree = tree_, .originals = OriginalsOf(entry_.path())});
  Command command{{"sh", "-ec",
                   "echo more >>a; mv b c; mv folder other; echo new >other/d; ln -sf c link; "
                   "chmod 400 a; mkdir -p b/x; chmod 500 b"},
                  tree_};
  tracer.Follow(command);
  ASSERT_TRUE(RunCaptured(command).status.ok());
  ASSERT_NE(Listing(), before);
  EXPECT_TRUE(RestoreTree(entry_.path(), "run"));
  EXPECT_EQ(Listing(), before);
}

TEST_F(Inventory, ChangeWithoutAnOriginalNeedsANewTree) {
  WriteFileAtomically(tree_ / "a", "x");
  EXPECT_FALSE(RestoreTree(entry_.path(), "run"));
}

}  // namespace

}  // namespace peakgate
