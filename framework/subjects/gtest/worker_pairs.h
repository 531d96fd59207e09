#pragma once

#include <cstdint>
#include <memory>
#include "subjects/gtest/worker.h"
#include "subjects/subject.h"

namespace peakgate {

struct WorkerPairing {
  StartWorker start_old;
  StartWorker start_new;
  Assignment assignment;
  Schedule schedule = Schedule::kTurns;  // turns are taken on one CPU where that is possible
  Seconds expected_pair_time{};
  std::uint32_t seed = 0;
  bool may_pin = true;
  double tolerance = 0;  // see PairOptions
  // If set, it lets the pair of that number be copied from fork servers.
  std::function<void(std::size_t)> share_starts;
};

std::unique_ptr<PairSource> MakeWorkerPairs(WorkerPairing pairing, Clock& clock);

// The figures that a record stores, from several fresh workers.
SoloRuns MeasureWorkersAlone(const StartWorker& start, Assignment assignment, const Budget& budget,
                             Clock& clock);

Observation ObservationOf(const Ready& ready);

}  // namespace peakgate
