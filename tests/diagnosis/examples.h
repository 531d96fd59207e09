#pragma once

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "diagnosis/rules.h"
#include "reports/findings/words.h"

namespace peakgate {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::StartsWith;

// A healthy machine, made up, with no program.
inline Facts ExampleFacts(int cpus = 8, const char* widest = "AVX2") {
  Facts facts;
  facts.host.machine = {.architecture = "x86_64",
                        .cpu_model = "Intel Xeon (family 6, model 207)",
                        .instruction_sets = {"SSE4", widest},
                        .usable_cores = cpus};
  facts.host.visible_cpus = cpus;
  return facts;
}

// "narrow-isa" for a serious finding, "(narrow-isa)" for a note; in the order of their rank.
inline std::vector<std::string> IdsOf(const Facts& facts) {
  std::vector<std::string> ids;
  for (const Finding& finding : Diagnose(facts)) {
    const std::string id = NameOf(finding.id);
    ids.push_back(finding.severity == Severity::kSerious ? id : "(" + id + ")");
  }
  return ids;
}

// The evidence and the fix of the first finding.
inline std::string FirstText(const Facts& facts) {
  const Findings findings = Diagnose(facts);
  if (findings.empty()) return "(none)";
  const ResultFinding first = Worded(findings[0]);
  return first.cause + " " + first.fix;
}

}  // namespace peakgate
