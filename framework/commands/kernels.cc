// Lists a file's GPU kernels, or what changed between two files.

#include <fmt/format.h>

#include <algorithm>

#include "commands/commands.h"
#include "core/system/json.h"
#include "core/system/text.h"
#include "diagnosis/kernels/kernel_changes.h"
#include "diagnosis/kernels/kernel_files.h"
#include "diagnosis/kernels/kernel_pairs.h"
#include "reports/findings/words.h"
#include "reports/table.h"

namespace peakgate {
namespace {

std::string OccupancyCell(const Kernel& kernel) {
  const std::optional<double> share = OccupancyOf(kernel, kernel.block_threads);
  if (!share) return kernel.form == Kernel::Form::kNative ? "unknown" : "-";
  return kernel.block_threads == 0
             ? "up to " + FormatShare(*share)
             : fmt::format("{} at {}", FormatShare(*share), kernel.block_threads);
}

// The name comes last, since a template's can be very long.
Row KernelRow(const std::string& name, const Kernel& kernel) {
  const bool is_ptx = kernel.form == Kernel::Form::kPtx;
  const auto figure = [&](int number) { return is_ptx ? "-" : std::to_string(number); };
  std::string spills = kernel.spills ? Describe(*kernel.spills) : "unknown";
  if (is_ptx) spills = "-";
  return {kernel.target,
          figure(kernel.needs.registers),
          figure(kernel.stack_bytes),
          spills,
          figure(kernel.needs.shared_bytes),
          OccupancyCell(kernel),
          std::to_string(kernel.code_bytes),
          kernel.code_hash.substr(0, 8),
          fmt::format("{}{}{}", name, kernel.for_debugging ? " (-G)" : "",
                      kernel.form == Kernel::Form::kFunction ? " (device function)" : "")};
}

// What is not in the binary is null.
Json KernelAsJson(const std::string& name, const Kernel& kernel) {
  const bool is_ptx = kernel.form == Kernel::Form::kPtx;
  const auto figure = [&](int number) { return is_ptx ? Json() : Json(number); };
  const std::optional<double> occupancy = OccupancyOf(kernel, kernel.block_threads);
  Json spills;
  if (kernel.spills) {
    spills = {{"stored_bytes", kernel.spills->stored_bytes},
              {"loaded_bytes", kernel.spills->loaded_bytes},
              {"vector_registers", kernel.spills->vector_registers},
              {"scalar_registers", kernel.spills->scalar_registers}};
  }
  return {{"name", name},
          {"symbol", kernel.symbol},
          {"target", kernel.target},
          {"device_function", kernel.form == Kernel::Form::kFunction},
          {"registers", figure(kernel.needs.registers)},
          {"scalar_registers", figure(kernel.needs.scalar_registers)},
          {"stack_bytes", figure(kernel.stack_bytes)},
          {"spills", spills},
          {"shared_bytes", figure(kernel.needs.shared_bytes)},
          {"block_threads", kernel.block_threads > 0 ? Json(kernel.block_threads) : Json()},
          {"occupancy", occupancy ? Json(*occupancy) : Json()},
          {"for_debugging", kernel.for_debugging},
          {"code_bytes", kernel.code_bytes},
          {"code_hash", kernel.code_hash}};
}

void PrintNotes(const std::vector<std::string>& notes) {
  for (const std::string& note : notes) fmt::print("note: {}\n", note);
}

int ListKernels(const KernelList& list, bool as_json) {
  std::vector<Row> rows = {
      {"target", "registers", "stack", "spills", "shared", "occupancy", "code", "hash", "kernel"}};
  Json kernels = Json::array();
  const auto named = KernelsByName(list);
  for (const auto& [name, versions] : named) {
    for (const Kernel* kernel : versions) {
      if (as_json) kernels.push_back(KernelAsJson(name, *kernel));
      if (!as_json) rows.push_back(KernelRow(name, *kernel));
    }
  }
  if (as_json) {
    Json json = {
        {"format", 1}, {"compilers", list.compilers}, {"notes", Describe(UnknownsOf(list))}};
    json["kernels"] = std::move(kernels);
    fmt::print("{}", FormatJson(json));
    return kExitFine;
  }
  fmt::print("{}\n{}. Stack, shared memory and code are in bytes.\n", FormatTable(rows),
             FormatCount(std::ssize(named), "kernel"));
  PrintNotes(Describe(UnknownsOf(list)));
  return kExitFine;
}

int ShowKernelChanges(const KernelList& before, const KernelList& after, bool as_json) {
  const std::vector<KernelChange> changes = CompareKernels(before, after);
  const auto regressions = std::count_if(
      changes.begin(), changes.end(), [](const KernelChange& one) { return one.IsRegression(); });
  if (as_json) {
    Json json = {{"format", 1}, {"changes", Json::array()}, {"notes", Describe(UnknownsOf(after))}};
    for (const KernelChange& change : changes) {
      json["changes"].push_back({{"regression", change.IsRegression()},
                                 {"text", Describe(change)},
                                 {"targets", change.targets}});
    }
    fmt::print("{}", FormatJson(json));
  } else {
    for (const KernelChange& change : changes) {
      fmt::print("{}: {}\n", change.IsRegression() ? "fail" : "note",
                 DescribeKernelChanges({change}, 1));
    }
    PrintNotes(Describe(UnknownsOf(after)));
    fmt::print("{}\n",
               changes.empty()
                   ? "No kernel changed."
                   : fmt::format("{}, {}.", FormatCount(regressions, "regression"),
                                 FormatCount(std::ssize(changes) - regressions, "other change")));
  }
  return regressions > 0 ? kExitFailure : kExitFine;
}

}  // namespace

int RunKernels(const KernelsOptions& options) {
  const KernelList list = RequireKernels(options.file);
  if (!options.new_file) return ListKernels(list, options.as_json);
  return ShowKernelChanges(list, RequireKernels(*options.new_file), options.as_json);
}

}  // namespace peakgate
