#include "trial_file.h"

#include <fstream>

#include "core/system/error.h"
#include "core/system/json.h"
#include "core/system/text.h"

namespace peakgate::accuracy {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Trial, case_name, judge, workload, variant, noisy, old_side,
                                   jemalloc, held_out, verdict, seconds, verdict_seconds,
                                   call_seconds, baseline_seconds, ratio, pairs, message)

void AppendTrial(const fs::path& file, const Trial& trial) {
  std::ofstream stream(file, std::ios::app);
  stream << Json(trial).dump(-1, ' ', false, Json::error_handler_t::replace) << '\n';
  if (!stream.flush()) throw Error("{}: cannot be written", file.string());
}

std::vector<Trial> ReadTrials(const fs::path& file) {
  std::vector<Trial> trials;
  for (const std::string& line : Split(ReadFile(file), '\n')) {
    try {
      trials.push_back(Json::parse(line).get<Trial>());
    } catch (const Json::exception& error) {
      throw Error("{}:{}: is no trial: {}", file.string(), trials.size() + 1, error.what());
    }
  }
  return trials;
}

}  // namespace peakgate::accuracy
