#include "store/records/indexed_record.h"

#include "store/examples.h"

namespace peakgate {
namespace {

struct LargeRecord : testing::Test {
  LargeRecord() {
    for (int i = 0; i < 500; ++i) keys.push_back(fmt::format("Suite.Test/{}", i));
    record = ExampleRecord(kExampleCommit, keys);
    Recording later = ExampleRecord(kExampleCommit, {"Suite.Test/250a"}).recordings.front();
    later.workloads.begin()->second.inputs = "ab12";
    later.inputs["ab12"] = {.variables = {"SIZE"}};
    later.removed["Zed"] = 2;
    record.recordings.push_back(later);
    WriteFileAtomically(file, FormatRecord(record));
    IndexedRecord(file, index).Holding(keys.front());
  }

  TemporaryFolder folder;
  fs::path file = folder.path() / "suite.json";
  fs::path index = folder.path() / "index";
  std::vector<std::string> keys;
  Record record;
};

TEST_F(LargeRecord, GivesEachWorkloadFromASliceOfItsOwn) {
  IndexedRecord indexed(file, index);
  ASSERT_EQ(indexed.parts().size(), 2);
  EXPECT_EQ(indexed.parts()[0].keys.size(), keys.size());
  for (const std::string& key : keys) {
    const Recording& recording = indexed.Holding(key).recordings.at(0);
    EXPECT_EQ(recording.workloads.at(key), record.recordings[0].workloads.at(key));
    EXPECT_LT(recording.workloads.size(), 50);
  }
  EXPECT_EQ(indexed.Holding("Suite.Test/250a").recordings.at(1).inputs,
            record.recordings[1].inputs);
  EXPECT_EQ(indexed.Holding("Zed").recordings.at(1).removed.at("Zed"), 2);
}

TEST_F(LargeRecord, IsReadAgainOnceItOrItsIndexHasChanged) {
  record.recordings[0].workloads.at(keys[7]).amount = 0.75;
  WriteFileAtomically(file, FormatRecord(record));
  EXPECT_EQ(IndexedRecord(file, index).Holding(keys[7]), record);
  fs::resize_file(index, fs::file_size(index) / 2);
  EXPECT_EQ(IndexedRecord(file, index).Holding(keys[7]), record);
  WriteFileAtomically(file, FormatRecord(record) + "<<<<<<< HEAD\n");
  EXPECT_THAT(ErrorTextOf([&] { IndexedRecord(file, index).parts(); }), HasSubstr("suite.json"));
}

}  // namespace
}  // namespace peakgate
