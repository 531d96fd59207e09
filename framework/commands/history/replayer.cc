#include "commands/history/replayer.h"

#include <algorithm>

#include "commands/bisect/start.h"
#include "core/system/content_hash.h"
#include "core/system/error.h"
#include "core/system/text.h"

namespace peakgate::history {

Replayer::Replayer(const Project& project, const bisect::GateRun& gate, const Result& workload,
                   CommitLine& line, const ReplayOptions& options)
    : suite_(project.suite.name),
      key_(workload.key),
      label_(options.is_one_of_many ? Printable(fmt::format("{}.{}  ", suite_, key_)) : ""),
      stem_(TimelineFolder(project.suite.build_dir) / HashText(suite_ + "\n" + key_)),
      line_(&line),
      replay_(project, gate, workload, options.tolerance, {}),
      precision_(std::max(replay_.tolerance() / 4, 1e-9)) {
  if (options.fresh) fs::remove(stem_ + ".journal");
  journal_.emplace(stem_ + ".journal",
                   fmt::format("{} {}", bisect::ContextOf(project, gate), precision_));
  replay_.PreferTodaysTest();  // a change of the test is none of the code's speed
  FindAnchor();
}

// The newest commit that runs. Against itself, it also shows that the machine is fair.
void Replayer::FindAnchor() {
  constexpr std::size_t kMostTries = 8;
  std::string why;
  for (std::size_t back = 0; back < std::min(line_->commits.size(), kMostTries); ++back) {
    anchor_ = line_->commits.size() - 1 - back;
    const bisect::Step step = Measure(anchor_, anchor_);
    if (step.ratio) return;
    if (why.empty()) why = step.why_unknown;
  }
  throw Error("none of the newest commits can be measured: {}", Printable(why));
}

std::optional<Interval> Replayer::AgainstAnchor(std::size_t position) {
  const bisect::Step step = Measure(position, anchor_);
  const std::string commit = ShortCommit(line_->commits.at(position));
  line_->tried.insert(position);
  if (!step.ratio) {
    fmt::print("  {}  {}skipped: {}\n", commit, label_, Printable(step.why_unknown));
    line_->skipped.insert(position);
    return std::nullopt;
  }
  const Interval cost{1 / step.ratio->high, 1 / step.ratio->estimate, 1 / step.ratio->low};
  fmt::print("  {}  {}{}\n", commit, label_, DescribeChange(cost));
  return cost;
}

std::optional<Interval> Replayer::Directly(std::size_t earlier, std::size_t later) {
  return Measure(earlier, later, /*is_check=*/true).ratio;
}

void Replayer::Save(Timeline& timeline) const {
  timeline.suite = suite_;
  timeline.key = key_;
  timeline.metric = replay_.metric().is_inverse ? "time per item" : replay_.metric().name;
  WriteTimeline(stem_ + ".json", timeline);
}

bisect::Step Replayer::Measure(std::size_t earlier, std::size_t later, bool is_check) {
  const std::string& a = line_->commits.at(earlier);
  const std::string& b = line_->commits.at(later);
  // A check against the anchor must not be the very measurement that it checks.
  return journal_->Recall(a, b + (is_check ? " again" : ""), [&] {
    // A commit that does not build keeps the other from being built.
    bisect::Step step = replay_.Measure(a, b, precision_);
    line_->replayed.insert(earlier);
    if (step.ratio) line_->replayed.insert(later);
    return step;
  });
}

}  // namespace peakgate::history
