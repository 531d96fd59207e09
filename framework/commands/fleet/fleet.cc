#include "commands/fleet/fleet.h"

#include <array>
#include <ctime>
#include <random>

#include "commands/fleet/dispatch.h"
#include "commands/fleet/folder.h"
#include "commands/fleet/gathering_report.h"
#include "commands/fleet/payload.h"
#include "core/settings/values.h"
#include "core/system/error.h"
#include "core/system/text.h"

namespace peakgate::fleet {
namespace {

std::string NameByTime() {
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  std::array<char, 64> name{};
  std::strftime(name.data(), name.size(), "peakgate-fleet-%Y%m%d-%H%M%S",
                ::localtime_r(&now, &local));
  return name.data();
}

fs::path OutputFolder(const Options& options) {
  fs::path folder =
      fs::weakly_canonical(fs::absolute(options.output.empty() ? NameByTime() : options.output));
  // Slurm drops the first from a log's path, and the loader splits a search path at the next two.
  if (folder.native().find_first_of("\\:;\n") != std::string::npos) {
    throw Error("--output {}: the path cannot hold a backslash, ':', ';' or a line break",
                Printable(folder.native()));
  }
  // An earlier result would stand in for a node that gives none now.
  if (fs::exists(folder) && !(fs::is_directory(folder) && fs::is_empty(folder))) {
    throw Error("--output {}: is not an empty folder; choose another, or judge it with --gather",
                folder.string());
  }
  return folder;
}

// Fills in the bundle. A failure leaves the folder empty, so that the command can be given again.
void Prepare(const BuildChoice& build, const Options& options, RunPlan& plan) {
  const TemporaryFolder stage(options.dry_run ? fs::temp_directory_path() : plan.folder, ".stage-");
  plan.bundle = ProvideBundle(build, options, stage.path());
  plan.uses_gpus = UsesGpus(plan.bundle, options);
  if (plan.bundle.parent_path() == stage.path()) {
    const fs::path place = plan.folder / plan.bundle.filename();
    if (!options.dry_run) fs::rename(plan.bundle, place);
    plan.bundle = place;
  }
  if (!options.dry_run) WriteFileAtomically(plan.script(), JobScript(plan, options));
}

void PrintDryRun(const std::vector<Submission>& submissions, const std::string& script) {
  for (const Submission& submission : submissions) {
    std::vector<std::string> words = submission.arguments;
    for (std::string& word : words) word = ShellQuote(word);
    const Job& job = submission.job;
    if (words.empty()) words = {"#", job.node + ":", Printable(job.reason)};
    fmt::print("{}\n", Join(words, " "));
  }
  fmt::print("\n# job.sh would be:\n{}", script);
}

int Judge(const fs::path& folder, const Options& options, double tolerance, bool keep) {
  const Survey survey = SurveyNodes(GatherNodes(folder), tolerance);
  fmt::print("{}", options.as_json ? SurveyAsJson(survey) : SurveyAsText(survey));
  if (keep) WriteFileAtomically(folder / "report.txt", SurveyAsText(survey));
  return ExitStatusOf(survey);
}

}  // namespace

int RunFleet(const BuildChoice& build, const Options& options) {
  const double tolerance = ParseTolerance(options.tolerance, "--tolerance");
  if (!options.gather.empty()) {
    if (!options.nodes.empty() || !options.partitions.empty() || !options.exclude.empty() ||
        !options.bundle.empty() || !options.suites.empty() || options.tests != "*" ||
        !options.output.empty()) {
      throw Error(
          "--gather judges all that its folder holds; it takes only --tolerance and --json");
    }
    return Judge(options.gather, options, tolerance, /*keep=*/false);
  }
  CheckOptions(options);
  std::random_device random;
  RunPlan plan{.folder = OutputFolder(options),
               .job_name = fmt::format("peakgate-{:08x}{:08x}", random(), random())};
  const std::vector<Target> targets = ChooseTargets(options, ListNodes());
  Prepare(build, options, plan);
  std::vector<Submission> submissions;
  submissions.reserve(targets.size());
  for (const Target& target : targets) submissions.push_back(SubmissionFor(target, plan, options));
  if (options.dry_run) {
    PrintDryRun(submissions, JobScript(plan, options));
    return kExitFine;
  }

  const int signal = Dispatch(submissions, plan, options);
  const int status = Judge(plan.folder, options, tolerance, /*keep=*/!options.no_wait);
  if (signal != 0) return 128 + signal;
  if (options.no_wait) {
    fmt::print(stderr, "Later: peakgate fleet --gather {}\nTo give up: scancel --name={}\n",
               ShellQuote(plan.folder.string()), plan.job_name);
  }
  return status;
}

}  // namespace peakgate::fleet
