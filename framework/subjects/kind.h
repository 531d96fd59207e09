#pragma once

#include <memory>
#include <set>
#include <string>

#include "protocol/requests.h"
#include "store/project/project.h"
#include "subjects/subject.h"

namespace peakgate {

// Picks one workload of a program, with what an earlier run has shown of it.
struct WorkloadChoice {
  WorkloadName name;
  Seconds call{};
  Seconds test_time{};
  bool one_at_a_time = false;
};

// A kind of program. Each has a folder here, and a row in kinds/kinds.cc.
struct SuiteKind {
  const char* name;  // in a suite's file
  const char* noun;
  // The tool makes this assertion of each test. Null where the tests make their own.
  const char* assertion = kNoRegression;
  // Null where the suite has only one test. `start` is how the program is started.
  std::set<std::string> (*list_tests)(const Suite& suite, const Command& start) = nullptr;
  // The project must outlive the subject.
  std::unique_ptr<Subject> (*open)(const Project& project, const WorkloadChoice& choice,
                                   const Command& today);
  bool (*work_differs)(const DeclaredWork& a, const DeclaredWork& b) =
      [](const DeclaredWork& a, const DeclaredWork& b) { return a != b; };
};

extern const SuiteKind kGoogleTestKind;
extern const SuiteKind kGoogleBenchmarkKind;
extern const SuiteKind kCommandKind;
extern const SuiteKind kCatch2Kind;
extern const SuiteKind kNanobenchKind;
extern const SuiteKind kNvbenchKind;
extern const SuiteKind kPytestKind;
extern const SuiteKind kAsvKind;
extern const SuiteKind kKernelCheckKind;

}  // namespace peakgate
