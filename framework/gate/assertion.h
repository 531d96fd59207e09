#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "diagnosis/host.h"
#include "gate/evidence.h"
#include "machine/gpu/device_list.h"
#include "machine/gpu/load_watch.h"
#include "store/project/project.h"
#include "store/recording/capture.h"
#include "subjects/subject.h"

namespace peakgate {

// Which assertion it is.
struct AssertionName {
  std::string suite;
  std::string test;
  std::string workload;  // its name, if any
  std::string key;       // in the store, if it has one
  std::string assertion;
  std::string file;
  int line = 0;
};

struct RecordedWorkload {
  StoredFigures figures;
  LoadedLibraries libraries;
  InputList inputs;  // that figures.inputs is the hash of
};

// One assertion while it runs, on any kind of program.
struct Assertion {
  AssertionName name;
  Project project;
  std::optional<RecordingRequest> recording;
  Subject* subject = nullptr;   // of a speed-up, the one that should be fast
  WaitingTest* test = nullptr;  // where there is one, and it shows the workload
  std::function<ProgramState()> inspect_test;
  Progress progress;
  std::optional<int> assertions_in_run;  // where the project does not tell

  Evidence evidence;
  std::optional<RecordedWorkload> recorded;  // under `peakgate record`
  FileUse files;                             // of today's program, as far as it was replayed
  std::set<fs::path> inputs;                 // that the result is stale without

  // For a workload on GPUs. The state under load is added once the measuring has ended.
  DeviceList* device_list = nullptr;
  std::vector<Device*> devices;  // in the order of gpu->devices
  std::optional<GpuFacts> gpu;
  std::unique_ptr<LoadWatch> watch;
  bool has_used_gpus = false;

  Budget StartBudget() const;
  ProgramState Inspect() const;
  // The rules of peakgate.json that match it.
  RuleSubject ForRules() const;
  double Tolerance(const Settings& settings, std::optional<double> declared) const;
  bool IsSameWork(const DeclaredWork& a, const DeclaredWork& b) const;
  // As WaitingTest's.
  std::string WhyNoProcesses() const { return test == nullptr ? "" : test->WhyNoProcesses(); }
  // Under `peakgate calibrate`, and under `peakgate explain`.
  bool Calibrates() const {
    return recording && recording->purpose == RecordingRequest::Purpose::kCalibrate;
  }
  bool Explains() const {
    return recording && recording->purpose == RecordingRequest::Purpose::kExplain;
  }
  // Whether `peakgate record` wants the subject's figures.
  bool ShouldRecord(const Budget& budget) const;
};

// Gives the assertion its suite, settings and fingerprint.
void OpenProjectFor(Assertion& assertion, const Suite& suite, ProjectCache& projects);

// Adds the subject's metric, and a quick look at it, to the evidence.
const Observation& ObserveToday(Assertion& assertion);

// Whatever `gather` throws becomes the evidence's interruption.
void GatherGuarded(Assertion& assertion, const std::function<void()>& gather);

// Adds what the assertion recorded, if anything.
void AddToCapture(const Assertion& assertion, const Variables& variables, Capture& capture);

}  // namespace peakgate
