#include "core/settings/settings_file.h"

#include <map>

#include "core/settings/spelling.h"
#include "core/settings/suite_list.h"
#include "core/settings/values.h"
#include "core/system/error.h"
#include "core/system/text.h"

namespace peakgate {
namespace {

std::string NumberTextOf(const JsonField& value) {
  if (value.json().is_number()) return value.json().dump();
  value.Require(value.json().is_string(), "a number");
  return value.Text();
}

double ShareFrom(const JsonField& value) { return ParseShare(NumberTextOf(value), value.Place()); }

double BillionsFrom(const JsonField& value) {
  return 1e9 * ParseFigure(NumberTextOf(value), value.Place());
}

// The value as it would stand in the setting's variable.
std::string SettingTextOf(const std::string& name, const JsonField& value) {
  if (value.json().is_string()) return value.Text();
  if (name == "tolerance" || name == "budget" || name == "cache_limit") return NumberTextOf(value);
  if (name == "strict" || name == "replay" || name == "skip_unchanged") {
    value.Require(!value.json().is_structured(), "true or false");
    return value.json().dump();
  }
  if (name != "fail_on") return value.Text();
  std::vector<std::string> words;
  for (const JsonField& word : value.Elements(R"(a list such as ["inconclusive", "drift"])")) {
    words.push_back(word.Text());
  }
  return Join(words, ",");
}

std::string PatternOf(const JsonField& value) {
  std::string pattern(Trim(WithPlainSpaces(value.Text())));
  value.Require(!pattern.empty(), R"(a pattern; "*" matches everything)");
  return pattern;
}

Rule ReadRule(const JsonField& entry) {
  Rule rule;
  for (const auto& [key, value] :
       GivenMembers(entry, {"tests", "hardware", "tolerance", "flops_share", "bandwidth_share",
                            "roofline_share", "busy_share"})) {
    if (key == "tests") rule.tests = PatternOf(value);
    if (key == "hardware") rule.hardware = PatternOf(value);
    if (key == "tolerance") rule.tolerance = ParseTolerance(NumberTextOf(value), value.Place());
    if (key == "flops_share") rule.flops_share = ShareFrom(value);
    if (key == "bandwidth_share") rule.bandwidth_share = ShareFrom(value);
    if (key == "roofline_share") rule.roofline_share = ShareFrom(value);
    if (key == "busy_share") rule.busy_share = ShareFrom(value);
  }
  if (!rule.tolerance && !rule.flops_share && !rule.bandwidth_share && !rule.roofline_share &&
      !rule.busy_share) {
    entry.Fail(
        "sets nothing; give it tolerance, flops_share, bandwidth_share, roofline_share or "
        "busy_share");
  }
  return rule;
}

void SetFigure(const std::string& key, double per_second, HardwareSpec& spec) {
  const Precision precision =
      key.find("fp32") == std::string::npos ? Precision::kFp64 : Precision::kFp32;
  if (key.starts_with("fp")) spec.vector_flops_per_second_per_core[precision] = per_second;
  if (key.starts_with("matrix")) spec.matrix_flops_per_second_per_core[precision] = per_second;
  if (key.starts_with("l1")) spec.cache_bytes_per_second_per_core[Level::kL1] = per_second;
  if (key.starts_with("l2")) spec.cache_bytes_per_second_per_core[Level::kL2] = per_second;
  if (key.starts_with("l3")) spec.cache_bytes_per_second_per_core[Level::kL3] = per_second;
  if (key.starts_with("memory")) spec.memory_bytes_per_second = per_second;
}

HardwareSpec ReadSpec(const JsonField& entry) {
  HardwareSpec spec;
  bool has_figure = false;
  for (const auto& [key, value] :
       GivenMembers(entry, {"match", "fp32_gflops_per_core", "fp64_gflops_per_core",
                            "matrix_fp32_gflops_per_core", "matrix_fp64_gflops_per_core",
                            "l1_gb_per_s_per_core", "l2_gb_per_s_per_core", "l3_gb_per_s_per_core",
                            "memory_gb_per_s"})) {
    if (key == "match") {
      spec.match = PatternOf(value);
    } else {
      SetFigure(key, BillionsFrom(value), spec);
      has_figure = true;
    }
  }
  if (!has_figure) entry.Fail("sets nothing; give it a figure such as fp64_gflops_per_core");
  return spec;
}

GpuSpec ReadGpuSpec(const JsonField& entry) {
  GpuSpec spec;
  for (const auto& [key, value] :
       GivenMembers(entry, {"match", "fp32_gflops", "fp64_gflops", "fp16_gflops", "bf16_gflops",
                            "matrix_fp32_gflops", "matrix_fp64_gflops", "matrix_fp16_gflops",
                            "matrix_bf16_gflops", "matrix_tf32_gflops", "matrix_fp8_gflops",
                            "matrix_int8_gflops", "l2_gb_per_s", "memory_gb_per_s",
                            "host_link_gb_per_s", "peer_link_gb_per_s"})) {
    if (key == "match") {
      spec.match = PatternOf(value);
    } else {
      spec.figures[key] = BillionsFrom(value);
    }
  }
  if (spec.figures.empty()) entry.Fail("sets nothing; give it a figure such as fp32_gflops");
  return spec;
}

void AddWaiver(std::string_view name, const std::string& reason, const std::string& place,
               Waivers& waivers) {
  constexpr std::size_t kMaxReasonBytes = 1000;
  const std::optional<FindingId> id = FindingIdNamed(Trim(WithPlainSpaces(name)));
  if (!id) {
    throw Error("{} has the unknown finding {}; did you mean \"{}\"? The ids are {}", place,
                QuoteForMessage(name), NearestWord(name, FindingIdNames()),
                Join(FindingIdNames(), ", "));
  }
  const std::string text = Printable(Trim(ReplaceAll(WithPlainSpaces(reason), "\n", " ")));
  if (text.empty()) {
    throw Error(R"({} waives {} without a reason; say why: {{"id": "{}", "reason": "..."}})", place,
                NameOf(*id), NameOf(*id));
  }
  if (text.size() > kMaxReasonBytes) {
    throw Error("{} has a reason longer than the limit of {} bytes", place, kMaxReasonBytes);
  }
  if (!waivers.emplace(*id, text).second) {
    throw Error("{} waives {} a second time; keep one", place, NameOf(*id));
  }
}

Waivers ReadWaivers(const JsonField& field) {
  Waivers waivers;
  if (field.json().is_object() && !field.json().contains("id")) {
    for (const auto& [name, reason] : field.Members()) {
      AddWaiver(name, reason.TextOrEmpty(), field.Place(), waivers);
    }
    return waivers;
  }
  for (const JsonField& entry : field.Elements(R"(a list: [{"id": "...", "reason": "..."}])")) {
    std::map<std::string, std::string> texts;
    if (entry.json().is_string()) {
      texts["id"] = entry.Text();
    } else {
      for (const auto& [key, value] : GivenMembers(entry, {"id", "reason"})) {
        texts[key] = value.Text();
      }
    }
    if (!texts.contains("id")) entry.Fail(R"(lacks an "id", such as "narrow-isa")");
    AddWaiver(texts["id"], texts["reason"], entry.Place(), waivers);
  }
  return waivers;
}

template <typename Entry>
std::vector<Entry> ReadEntries(const JsonField& list, Entry (*read)(const JsonField&)) {
  std::vector<Entry> entries;
  for (const JsonField& entry : list.Elements("a list of objects: [{ ... }]")) {
    entries.push_back(read(entry));
  }
  return entries;
}

}  // namespace

std::vector<JsonField::Member> GivenMembers(const JsonField& object,
                                            const std::vector<std::string>& keys) {
  if (const auto key = object.UnknownKey({keys.begin(), keys.end()})) {
    const std::string bare = LowerCase(*key).starts_with("peakgate_") ? key->substr(9) : *key;
    object.Fail(fmt::format(R"(has the unknown key {}; did you mean "{}"? The keys here are {})",
                            QuoteForMessage(*key), NearestWord(bare, keys), Join(keys, ", ")));
  }
  std::vector<JsonField::Member> members = object.Members();
  std::erase_if(members, [](const JsonField::Member& member) { return member.second.missing(); });
  return members;
}

void ApplySettingsFile(const fs::path& file, const fs::path& home, Settings& settings) {
  ApplySettingsText(ReadFile(file, kMaxSettingsFileBytes), file, home, settings);
}

void ApplySettingsText(std::string_view text, const fs::path& file, const fs::path& home,
                       Settings& settings) {
  const Json json = ParseJson(text, file.string());
  const PathOrigins origins{.relative = file.parent_path(), .home = home};
  std::vector<std::string> keys = SettingNames();
  keys.insert(keys.end(), {"rules", "hardware", "gpus", "waivers"});
  const std::vector<std::string> of_suites = {"build", "build_dir", "setup", "suites"};
  keys.insert(keys.end(), of_suites.begin(), of_suites.end());
  const JsonField top(json, {.name = file, .is_hand_written = true});
  for (const auto& [key, value] : GivenMembers(top, keys)) {
    if (key == "rules") {
      settings.rules = ReadEntries(value, ReadRule);
    } else if (key == "hardware") {
      settings.hardware = ReadEntries(value, ReadSpec);
    } else if (key == "gpus") {
      settings.gpus = ReadEntries(value, ReadGpuSpec);
    } else if (key == "waivers") {
      settings.waivers = ReadWaivers(value);
    } else if (std::count(of_suites.begin(), of_suites.end(), key) == 0) {
      ApplySetting(key, SettingTextOf(key, value), value.Place(), origins, settings);
    }
  }
  ReadSuiteList(top, origins.relative);  // so that every command tells of a mistake in it
}

}  // namespace peakgate
