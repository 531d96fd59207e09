#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "core/results/metric.h"
#include "core/system/error.h"
#include "core/system/process.h"

// What a run of a command reports about itself.
namespace peakgate {

struct RunFigure {
  double amount = 0;  // a cost, as always
  const MetricDescriptor* metric = &kTimeMetric;
  std::string unit;           // without its prefix: "s", "B/s", "B"; empty where it has none
  std::string dimension;      // two figures compare only if this is the same
  std::string doubt;          // a sentence, where it could be read in two ways
  bool is_converted = false;  // it is not the number that was printed
  std::size_t place = 0;      // among the rows, in the order in which they are measured
  // Without an amount, one of these says why.
  std::string error;
  std::string skip;
};

// By their names. A command's only figure has the empty name.
using RunFigures = std::map<std::string, RunFigure>;

// How a harness is asked for its figures, and how they are read.
class FigureSource {
 public:
  virtual ~FigureSource() = default;

  // It is told the figures of today's first run.
  virtual void Plan(const RunFigures& /*figures*/) {}
  virtual void Prepare(Command& /*command*/) const {}
  // After a run. Throws Error, whose text follows "it", where there is none.
  virtual RunFigures Read(std::string_view output) const = 0;
  // During a run, the place of the row that is being measured, if one is.
  virtual std::optional<std::size_t> RowUnderWay(std::string_view output) const try {
    return Read(output).size();
  } catch (const Error&) {
    return 0;
  }
  // Whether it is known to time itself with std::chrono; see at_once.h.
  virtual bool UsesChrono() const { return false; }
  virtual bool WritesFile() const { return false; }
  virtual bool HasRows() const { return true; }
  // What is part of the declared work, besides the command's words.
  virtual std::string Work() const { return ""; }
};

}  // namespace peakgate
