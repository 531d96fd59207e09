// Code that peakgate cannot align: libraries as Debian built them, and one that is built for size.

#include <bzlib.h>
#include <expat.h>
#include <peakgate/peakgate.h>

#include "steps.h"

namespace accuracy {
namespace {

Work MakeBzip2() {
  return [in = SomeText(300), out = SomeText(2000)]() mutable {
    auto size = static_cast<unsigned>(out.size());
    Require(BZ2_bzBuffToBuffCompress(out.data(), &size, in.data(), in.size(), 1, 0, 0) == BZ_OK);
    return size;
  };
}

Work MakeExpat() {
  return [text = "<a>" + SomeText(4000) + "</a>"] {
    XML_Parser parser = XML_ParserCreate(nullptr);
    Require(XML_Parse(parser, text.data(), static_cast<int>(text.size()), 1) == XML_STATUS_OK);
    XML_ParserFree(parser);
    return text.size();
  };
}

Work MakeSmall() {
  return [values = std::vector(4000, 1)] { return SumOfSmallCode(values); };
}

class Prebuilt : public testing::TestWithParam<std::string> {};

TEST_P(Prebuilt, IsNoSlower) {
  const Makers makers = {{"unaligned_bzip2", MakeBzip2},
                         {"unaligned_expat", MakeExpat},
                         {"unaligned_small", MakeSmall}};
  EXPECT_NO_REGRESSION(peakgate::Workload(InSteps(makers.at(GetParam())())));
}

INSTANTIATE_TEST_SUITE_P(, Prebuilt,
                         testing::Values("unaligned_bzip2", "unaligned_expat", "unaligned_small"),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace accuracy
