#pragma once

#include <gmock/gmock.h>

#include "core/system/text.h"
#include "machine/gpu/stand_ins/stand_in_host.h"

namespace peakgate {

// Tests that need one vendor's toolkit to have been found.
template <Vendor kVendor>
class WithToolkit : public testing::Test {
 protected:
  void SetUp() override {
    if (!HasStandIn(kVendor)) GTEST_SKIP() << "there is no toolkit for " << NameOf(kVendor);
  }
};

using OnCuda = WithToolkit<Vendor::kNvidia>;
using OnHip = WithToolkit<Vendor::kAmd>;

// Whether the run's one result, from its verdict on, matches the pattern, and its status agrees.
inline testing::AssertionResult Says(const FixtureRun& run, const std::string& pattern) {
  if (run.results.size() != 1 || !MatchesPattern(run.Said(), pattern + "*") ||
      run.code != (pattern.starts_with("fail") ? 1 : 0)) {
    return testing::AssertionFailure() << "wanted <" << pattern << ">, got status " << run.code
                                       << ", " << run.results.size() << " results:\n"
                                       << run.text;
  }
  return testing::AssertionSuccess();
}

}  // namespace peakgate
