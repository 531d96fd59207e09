#include "subjects/harnesses/harness_source.h"

#include "base/tasks.h"
#include "subjects/command/command_subject.h"

namespace peakgate {
namespace {

class NanobenchSource final : public HarnessSource {
 public:
  NanobenchSource() : HarnessSource(ParseNanobench) {}
  bool UsesChrono() const override { return true; }
};

}  // namespace

HarnessSource::HarnessSource(Reader read, std::string file_flag, std::string prefix)
    : read_(read), file_flag_(std::move(file_flag)), prefix_(std::move(prefix)) {}

fs::path HarnessSource::File() const { return folder_.path() / std::to_string(ThisThreadId()); }

void HarnessSource::Prepare(Command& command) const {
  if (!WritesFile()) return;
  fs::remove(File());
  command.arguments.insert(command.arguments.end(), {file_flag_, File()});
}

RunFigures HarnessSource::Read(std::string_view output) const {
  gbench::BenchmarkFile file;
  try {
    file = WritesFile() ? read_(ReadFile(File()), "its file") : read_(output, "its output");
  } catch (const Error& error) {
    throw Error("gave no results that can be read: {}", error.what());
  }
  RunFigures figures;
  for (std::size_t place = 0; place < file.benchmarks.size(); ++place) {
    const gbench::Benchmark& benchmark = file.benchmarks[place];
    if (!benchmark.name.starts_with(prefix_)) continue;
    RunFigure& figure = figures[benchmark.name.substr(prefix_.size())] = {.place = place};
    if (benchmark.error) figure.error = benchmark.error->empty() ? "it failed" : *benchmark.error;
    if (benchmark.skip) figure.skip = benchmark.skip->empty() ? "by itself" : *benchmark.skip;
    if (benchmark.Ran()) figure.amount = gbench::Summarize(benchmark).seconds;
    if (benchmark.Ran() && figure.amount <= 0)
      figure.error = "it takes no time, so its work was optimised away";
  }
  return figures;
}

constinit const SuiteKind kNanobenchKind = {
    .name = "nanobench",
    .noun = "nanobench program",
    .open = [](const Project& project, const WorkloadChoice& choice, const Command& today) {
      return OpenCommand(project, choice, today, std::make_unique<NanobenchSource>());
    }};

constinit const SuiteKind kNvbenchKind = {
    .name = "nvbench",
    .noun = "nvbench program",
    .open = [](const Project& project, const WorkloadChoice& choice, const Command& today) {
      return OpenCommand(project, choice, today,
                         std::make_unique<HarnessSource>(ParseNvbench, "--json"));
    }};

}  // namespace peakgate
