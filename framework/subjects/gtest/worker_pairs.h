#pragma once

#include <cstdint>
#include <memory>
#include "subjects/gtest/worker.h"
#include "subjects/subject.h"

namespace peakgate {

// How the workers of a pair may be started.
struct NextPair {
  std::size_t number = 0;
  bool may_be_copies = false;  // of fork servers
  bool may_start_together = false;
  bool old_first = false;
  Assignment assignment;
  bool is_alone = false;  // only the first of the two is started
};

struct WorkerPairing {
  StartWorker start_old;
  StartWorker start_new;
  Assignment assignment;
  Schedule schedule = Schedule::kTurns;  // turns are taken on one CPU where that is possible
  Seconds expected_pair_time{};
  std::uint32_t seed = 0;
  bool may_pin = true;
  bool new_may_run_twice = false;                 // side by side
  bool has_spare_cpu = false;                     // and memory for a third copy
  double tolerance = 0;                           // see PairOptions
  std::function<void(const NextPair&)> announce;  // if set, it is called before each pair
};

std::unique_ptr<PairSource> MakeWorkerPairs(WorkerPairing pairing, Clock& clock);

// The figures that a record stores, from several fresh workers.
SoloRuns MeasureWorkersAlone(const StartWorker& start, Assignment assignment, const Budget& budget,
                             Clock& clock);

Observation ObservationOf(const Ready& ready);

}  // namespace peakgate
