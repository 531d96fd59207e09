#include "store/recording/capture.h"

#include <fmt/format.h>

#include "core/system/content_hash.h"
#include "core/system/json.h"

template <typename T>
struct nlohmann::adl_serializer<std::optional<T>> {
  // NOLINTBEGIN(readability-identifier-naming)
  static void to_json(json& to, const std::optional<T>& value) {
    to = value ? json(*value) : json();
  }
  static void from_json(const json& from, std::optional<T>& value) {
    if (!from.is_null()) value = from.get<T>();
  }
  // NOLINTEND(readability-identifier-naming)
};

namespace peakgate {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(AcceptedChange, commit, ratio)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DeclaredWork, flops, precision, bytes, items, percentile,
                                   cold_cache, on_stream, command)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StoredFigures, test, work, replayed, amount, spread, processes,
                                   cores, limit, changes, ratio, earlier_changes, error, kernels,
                                   inputs, metric, calls, unaccepted, is_change, since_base)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(InputList, code, files, examined, variables)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LoadedLibraries, linked, opened)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Fingerprint, id, cpu, usable_cores, caches, memory_gib, gpu)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GpuPlacement, fingerprint, driver)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Capture, suite, test, workloads, libraries, variables, gpus,
                                   files, code, examined, reached, has_skip, removed, inputs)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RecordingRequest, folder, tests, scope, purpose)

namespace {

fs::path CaptureFile(const fs::path& folder, const std::string& suite, const std::string& test,
                     const char* state) {
  return folder / fmt::format("{}.{}", HashText(fmt::format("{}\n{}", suite, test)), state);
}

}  // namespace

void WriteRecordingRequest(const RecordingRequest& request) {
  WriteJsonFile(request.folder / "request.json", request);
}

std::optional<RecordingRequest> CurrentRecordingRequest() {
  const std::optional<std::string> folder = GetVariable(kRecordingVariable);
  if (!folder) return std::nullopt;
  return ReadJsonFile(fs::path(*folder) / "request.json").get<RecordingRequest>();
}

void WriteCapture(const fs::path& folder, const Capture& capture) {
  WriteFileQuickly(CaptureFile(folder, capture.suite, capture.test, "pending"),
                   FormatJson(capture));
}

Capture TakePendingCapture(const fs::path& folder, const std::string& suite,
                           const std::string& test) {
  const fs::path pending = CaptureFile(folder, suite, test, "pending");
  if (!fs::exists(pending)) return {suite, test};
  auto capture = ReadJsonFile(pending).get<Capture>();
  fs::remove(pending);
  return capture;
}

void AcceptCapture(const fs::path& folder, const Capture& capture) {
  if (capture.workloads.empty() && capture.removed.empty()) return;
  WriteFileQuickly(CaptureFile(folder, capture.suite, capture.test, "accepted"),
                   FormatJson(capture));
}

std::vector<Capture> ReadAcceptedCaptures(const fs::path& folder) {
  std::vector<Capture> captures;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (entry.path().extension() == ".accepted") {
      captures.push_back(ReadJsonFile(entry.path()).get<Capture>());
    }
  }
  return captures;
}

}  // namespace peakgate
