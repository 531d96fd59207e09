#pragma once

#include <map>
#include <string>
#include <string_view>

#include "core/results/metric.h"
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

  virtual void Prepare(Command& /*command*/) const {}
  // After a run. Throws Error, whose text follows "it", where there is none.
  virtual RunFigures Read(std::string_view output) const = 0;
  virtual bool HasRows() const { return true; }
  // What is part of the declared work, besides the command's words.
  virtual std::string Work() const { return ""; }
};

}  // namespace peakgate
