#include "gate/layouts.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <utility>

#include "core/system/paths.h"
#include "elf/code_placement.h"
#include "elf/elf_file.h"
#include "elf/libraries.h"
#include "gate/moved_code.h"
#include "gate/pairs.h"
#include "sides/relink/relinker.h"
#include "subjects/copied_side.h"

namespace peakgate {
namespace {

// Beyond these, pairs take the same ones again.
constexpr std::size_t kMostLayouts = 24;

// The slowdown as built is proven already, so it stands once it has clearly not vanished.
bool HasHeld(const Comparison& mean) {
  constexpr std::size_t kFewestLayouts = 5;
  if (mean.pairs.size() < kFewestLayouts) return false;
  const Interval ratio = RatioOf(mean.pairs);
  return ratio.estimate > 1 + mean.tolerance && ratio.low > 1 + mean.tolerance / 2;
}

// Linking is no measuring.
class ClockWithoutLinks final : public Clock {
 public:
  std::chrono::nanoseconds Now() override { return RealClock().Now() - left_out_; }
  void LeaveOutSince(std::chrono::nanoseconds start) { left_out_ += Now() - start; }

 private:
  std::chrono::nanoseconds left_out_{};
};

ElfSymbol FunctionAt(const ElfFile& file, std::uint64_t address) {
  for (const ElfSymbol& symbol : file.Symbols()) {
    if (symbol.is_function && symbol.is_defined && symbol.address == address) return symbol;
  }
  return {};
}

// Other code may differ by the paths that are compiled into it, and a name by what an optimiser
// has put after a dot.
ElfSymbol SameFunctionIn(const ElfFile& rebuilt, const ElfSymbol& function) {
  const auto stem = [](std::string_view name) { return name.substr(0, name.find('.')); };
  for (const ElfSymbol& symbol : rebuilt.Symbols()) {
    if (symbol.size == function.size && stem(symbol.name) == stem(function.name)) return symbol;
  }
  if (function.name.empty()) return function;
  throw Error("a rebuild of the baseline is not its snapshot's code");
}

// One side, with the files whose code has moved.
class RelinkedSide {
 public:
  RelinkedSide(Side side, const Observation& seen)
      : side_(std::move(side)), libraries_(AllOf(seen.libraries)) {}

  // `step` is what both sides' functions are aligned to.
  void Add(const Project& project, const CodePlace& place,
           const std::vector<std::uint64_t>& functions_that_ran, std::uint64_t step,
           const Terms& terms) {
    const OldProgram* program = side_.old_program;
    const ElfFile running(place.file);
    const ElfSymbol function = FunctionAt(running, place.function.address);
    std::string symbol(function.name);
    fs::path built = place.file;
    if (program != nullptr && program->snapshot) {
      if (!terms.rebuild) throw Error("a snapshot holds no objects");
      if (!rebuilt_) rebuilt_ = terms.rebuild();
      built = Rebase(RealPath(built), program->tree.build, rebuilt_->tree.build).value_or(built);
      const ElfFile rebuilt(built);
      for (const std::uint64_t address : functions_that_ran)
        SameFunctionIn(rebuilt, FunctionAt(running, address));
      symbol = SameFunctionIn(rebuilt, function).name;
      program = &*rebuilt_;
    }
    if (program != nullptr) hold_ = HoldEntry(program->entry, {});
    files_.push_back(
        {place.file, Relinker(project, built, program == nullptr ? Variables() : program->secrets,
                              symbol, function.address, step)});
  }

  // Both sides get each function at the same place in a page, so that the same code compares equal
  // in every layout, and not only in their mean.
  Side In(std::size_t layout) {
    std::map<fs::path, fs::path> copies;
    for (File& file : files_) copies[file.path] = file.relinker.Layout(layout);
    return WithCopies(side_, copies, libraries_);
  }

  // The loader may prefer an RPATH, and a plug-in is opened by its path.
  void RequireLoaded(const Observation& seen) const {
    for (const fs::path& library : AllOf(seen.libraries)) {
      for (const File& file : files_) {
        if (RealPath(library) == RealPath(file.path))
          throw Error("{} is loaded by its path", library.filename().string());
      }
    }
  }

 private:
  struct File {
    fs::path path;
    Relinker relinker;
  };

  Side side_;
  std::vector<fs::path> libraries_;
  std::optional<OldProgram> rebuilt_;
  std::shared_ptr<FileLock> hold_;
  std::vector<File> files_;
};

// Each of its pairs is the mean of some in one layout.
class LayoutPairs final : public PairSource {
 public:
  LayoutPairs(Subject& subject, RelinkedSide& old_side, RelinkedSide& new_side, PairOptions options,
              const Comparison& as_built, ClockWithoutLinks& clock)
      : subject_(&subject),
        old_(&old_side),
        new_(&new_side),
        options_(options),
        // A link costs more than a pair, so a noisy workload gets several.
        pairs_in_each_(as_built.pairs_in_a_sample *
                       std::clamp<std::size_t>(as_built.pairs.size() / 8, 1, 10)),
        is_slower_as_built_(IsWorse(as_built.judgement.change)),
        clock_(&clock) {}

  bool Begin(Comparison& /*comparison*/) override { return true; }

  bool Add(Comparison& comparison) override {
    const std::size_t layout = comparison.pairs.size() % kMostLayouts;
    const auto start = clock_->Now();
    const std::pair sides(old_->In(layout), new_->In(layout));
    clock_->LeaveOutSince(start);
    const std::unique_ptr<PairSource> source =
        subject_->StartPairs(sides.first, sides.second, options_);
    Comparison inner;
    bool goes_on = source->Begin(inner);
    for (std::size_t i = 0; goes_on && i < pairs_in_each_; ++i) goes_on = source->Add(inner);
    if (!inner.HasRatio()) throw Error("it does not run the same work once it is linked again");
    old_->RequireLoaded(inner.old_side);
    new_->RequireLoaded(inner.new_side);
    const double value = std::log(RatioOf(inner.pairs).estimate);
    comparison.pairs.push_back({value, value});
    if (!is_slower_as_built_ || !HasHeld(comparison)) return true;
    comparison.judgement = {Change::kSlower, RatioOf(comparison.pairs)};
    return false;
  }

 private:
  Subject* subject_;
  RelinkedSide* old_;
  RelinkedSide* new_;
  PairOptions options_;
  std::size_t pairs_in_each_;
  bool is_slower_as_built_;
  ClockWithoutLinks* clock_;
};

std::size_t MedianLayoutOf(const std::vector<PairSample>& pairs) {
  std::multimap<double, std::size_t> sorted;
  for (const PairSample& pair : pairs) sorted.emplace(pair.typical, sorted.size() % kMostLayouts);
  return std::next(sorted.begin(), (std::ssize(sorted) - 1) / 2)->second;
}

void CompareLayouts(const Assertion& assertion, RelinkedSide& old_side, RelinkedSide& new_side,
                    PairOptions options, Comparison& comparison) {
  Subject& subject = *assertion.subject;
  const double tolerance = options.tolerance = comparison.tolerance;
  options.may_share_starts = false;
  ClockWithoutLinks clock;
  LayoutPairs source(subject, old_side, new_side, options, comparison, clock);
  const Comparison mean = RunPairs(
      source, subject.metric(), tolerance,
      Budget(clock, assertion.project.settings.budget, assertion.StartBudget().assertions()),
      clock);
  if (mean.pairs.empty()) throw Error("the time ran out");
  const bool had_passed = IsPass(comparison.judgement.change);
  if (had_passed && mean.judgement.change == Change::kUnknown &&
      mean.judgement.ratio.estimate <= 1 + tolerance)
    throw Error("the time ran out");
  Comparison judged = mean;
  const bool stalls = HasStalls(comparison);
  // Some calls or processes stood out as built, though the move may have made up for them.
  const bool has_uneven_totals =
      comparison.judgement.is_of_totals || MayStall(comparison.pairs, tolerance) ||
      std::cmp_greater_equal(comparison.CountPairs(), kPairsForOddProcesses);
  // The layouts' pairs are short, so a pass and a stall still need their longer look.
  if (stalls || (IsPass(mean.judgement.change) && (!had_passed || has_uneven_totals))) {
    const std::size_t layout = MedianLayoutOf(mean.pairs);
    const Comparison whole = CompareSides(subject, old_side.In(layout), new_side.In(layout),
                                          tolerance, assertion.StartBudget(), options);
    const auto& [change, ratio, is_of_totals] = whole.judgement;
    const bool shows_more =
        IsWorse(change) && (change != Change::kSlower || ratio.low > mean.judgement.ratio.high);
    const bool is_uneven = stalls || HasStalls(whole) || (is_of_totals && IsPass(change));
    if (shows_more || (is_uneven && !IsWorse(mean.judgement.change))) judged = whole;
  }
  comparison.layouts->count = std::min(mean.pairs.size(), kMostLayouts);
  comparison.judgement = judged.judgement;
  comparison.first_call_judgement = judged.first_call_judgement;
  comparison.pairs = judged.pairs;
  comparison.pairs_in_a_sample = judged.pairs_in_a_sample;
}

}  // namespace

void JudgeOverLayouts(const Assertion& assertion, const Side& old_side, const Side& new_side,
                      const Terms& terms, Comparison& comparison) try {
  const std::vector<MovedCode> moved =
      FindMovedCode(*assertion.subject, old_side, new_side, comparison);
  if (moved.empty()) return;
  const MovedCode& busiest = moved.front();
  comparison.layouts = {
      .function = busiest.after.function.name,
      .has_new_address = busiest.after.function.address != busiest.before.function.address,
      .as_built = comparison.judgement.ratio.estimate};
  RelinkedSide before(old_side, comparison.old_side);
  RelinkedSide after(new_side, comparison.new_side);
  for (const auto& [old_place, new_place, old_functions] : moved) {
    const std::uint64_t step = std::uint64_t{1}
                               << std::countr_zero(old_place.function.address |
                                                   new_place.function.address | kCacheLineBytes);
    after.Add(assertion.project, new_place, {}, step, terms);  // first, since it needs no rebuild
    before.Add(assertion.project, old_place, old_functions, step, terms);
  }
  CompareLayouts(assertion, before, after, terms.pairs, comparison);
} catch (const NotAllOld&) {
  throw;
} catch (const std::exception& error) {
  if (comparison.judgement.change == Change::kWithinTolerance) comparison.layouts.reset();
  if (comparison.layouts) comparison.layouts->fault = error.what();
}

}  // namespace peakgate
