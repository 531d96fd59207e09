#include "protocol/codec.h"
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>
#include <cmath>
#include <limits>
#include <string>
#include <vector>
#include "core/system/encoding.h"
#include "core/system/json.h"
#include "protocol/replay.h"
#include "protocol/requests.h"

namespace peakgate {
namespace {

RC_GTEST_PROP(Codec, AnyBytesSurvive, (const std::string& text)) {
  const std::string line = Encode(Threw{text});
  RC_ASSERT(line.find('\n') == std::string::npos);
  RC_ASSERT(Decode<Threw>(line).text == text);
}

RC_GTEST_PROP(Codec, AgreesWithAJsonLibrary,
              (const std::string& bytes, std::vector<double> numbers)) {
  const std::string text = RepairUtf8(bytes);
  const Json expected = {{"host_seconds", 0},           {"seconds", numbers},
                         {"trace", text + "."},         {"type", "samples"},
                         {"waits", Json::array()},      {"whole_seconds", Json::array()},
                         {"cpu_seconds", Json::array()}};
  RC_ASSERT(Json::parse(Encode(Samples{numbers, {}, {}, {}, text + "."})) == expected);
  const auto read = Decode<Samples>(expected.dump());
  RC_ASSERT(read.seconds == numbers && read.trace == text + ".");
}

TEST(Codec, BadArgumentReachesTheToolAsItWas) {
  for (const double limit : {std::numeric_limits<double>::infinity(), -1e300}) {
    EXPECT_EQ(Decode<AssertionRequest>(Encode(AssertionRequest{.limit = limit})).limit, limit);
  }
  EXPECT_TRUE(std::isnan(Decode<AssertionRequest>(Encode(AssertionRequest{.limit = NAN})).limit));
}

TEST(Codec, EveryOptionOfAWorkloadArrives) {
  const Workload workload = Workload([] {})
                                .Name("n")
                                .Flops<float>(1, Unit::kMatrix)
                                .Bytes(2, Level::kPeerLink)
                                .WorkingSet(3)
                                .Items(4)
                                .Threads(5)
                                .Tolerance(0.5)
                                .Percentile(99)
                                .ColdCache()
                                .Reset([] {})
                                .On({Gpu(1), Gpu(0)})
                                .Stream(nullptr);
  const Description read =
      Decode<ListedWorkload>(Encode(ListedWorkload{workload.description()})).description;
  EXPECT_TRUE(WorkOf(read) == (DeclaredWork{1, "fp32", 2, 4, 0.99, true, true}));
  EXPECT_TRUE(read.name == "n" && read.unit == Unit::kMatrix && read.level == Level::kPeerLink);
  EXPECT_TRUE(read.working_set_bytes == 3 && read.threads == 5 && read.tolerance == 0.5);
  EXPECT_TRUE(read.reset);
  EXPECT_EQ(read.gpus.value().at(0).index(), 1);
}

TEST(Codec, DeepOrCutLineIsRefused) {
  const std::string line = Encode(Threw{"a\"b"});
  for (std::size_t size = 0; size < line.size(); ++size) {
    EXPECT_THROW(Decode<Threw>(line.substr(0, size)), BasicError) << size;
  }
  EXPECT_THROW(Decode<Threw>(std::string(1000000, '[')), BasicError);
}

}  // namespace

}  // namespace peakgate
