#include "diagnosis/doctor_file.h"

#include "core/system/error.h"
#include "core/system/json_field.h"
#include "core/system/text.h"

namespace peakgate {
namespace {

constexpr const char* kDoctorKind = "peakgate-doctor";

const char* OriginName(Origin origin) {
  if (origin == Origin::kOwn) return "own";
  return origin == Origin::kSystem ? "system" : "third-party";
}

Json ModuleToJson(const ModuleFacts& module) {
  Json json = {{"path", module.path.string()}, {"origin", OriginName(module.origin)}};
  const auto add = [&](const char* key, const auto& value) {
    if (!value.empty()) json[key] = value;
  };
  add("compiler", module.compiler);
  add("flags", module.flags);
  add("instrumentation", module.instrumentation);
  add("openmp_runtime", module.openmp_runtime);
  add("notes", module.notes);
  if (module.blas) {
    add("blas", module.blas->name);
    add("blas_kernel", module.blas->kernel);
  }
  if (module.code.functions > 0) {
    json["functions"] = module.code.functions;
    json["unoptimized_functions"] = module.code.unoptimized.count;
    json["instruction_set"] = NameOf(module.code.isa);
  }
  std::set<std::string> targets;
  for (const GpuCode& code : module.gpu_code)
    targets.insert(code.targets.begin(), code.targets.end());
  add("gpu_architectures", targets);
  return json;
}

Json DoctorEnvironmentToJson(const Environment& environment) {
  Json json = {
      {"compiler", environment.compiler}, {"configuration", environment.configuration},
      {"flags", environment.flags},       {"instrumentation", environment.instrumentation},
      {"libraries", Json::object()},      {"variables", TuningVariables(environment.variables)}};
  if (!environment.packages.empty()) json["packages"] = environment.packages;
  for (const EnvironmentText& text : kEnvironmentTexts) json[text.key] = environment.*text.member;
  for (const auto& [name, library] : environment.libraries) {
    json["libraries"][name] = {{"file", library.file}, {"hash", library.hash}};
  }
  return json;
}

// In a doctor's file, a key that is left out reads as empty.
std::map<std::string, std::string> DoctorTextsFrom(const JsonField& field) {
  std::map<std::string, std::string> texts;
  for (const auto& [key, value] : field.MembersOrNone()) texts[key] = value.TextOrEmpty();
  return texts;
}

Environment DoctorEnvironmentFrom(const JsonField& field) {
  Environment environment{.compiler = field["compiler"].TextOrEmpty(),
                          .configuration = field["configuration"].TextOrEmpty(),
                          .flags = field["flags"].TextOrEmpty(),
                          .instrumentation = field["instrumentation"].TextOrEmpty(),
                          .variables = TuningVariables(DoctorTextsFrom(field["variables"]))};
  for (const EnvironmentText& text : kEnvironmentTexts) {
    environment.*text.member = field[text.key].TextOrEmpty();
  }
  environment.packages = DoctorTextsFrom(field["packages"]);
  for (const auto& [name, library] : field["libraries"].MembersOrNone()) {
    environment.libraries[name] = {library["file"].TextOrEmpty(), library["hash"].TextOrEmpty()};
  }
  return environment;
}

Platform DoctorPlatformFrom(const Json& json, const std::string& name) {
  const JsonField top(json, {.name = name, .advice = "Run `peakgate doctor --json` again"});
  top["format"].RefuseFormatAbove(kDoctorFormat);
  for (const char* key : {"hardware", "environment"}) {
    if (top[key].missing()) {
      throw Error("{}: lacks \"{}\"; run `peakgate doctor --json` again", name, key);
    }
  }
  const std::string program = top["program"].TextOrEmpty();
  const std::string fingerprint = top["fingerprint"].TextOrEmpty();
  return {.title = Printable(fmt::format("the doctor's report on {}{}",
                                         program.empty() ? "" : program + ", on ", fingerprint)),
          .program = program,
          .fingerprint_id = fingerprint,
          .hardware = DoctorTextsFrom(top["hardware"]),
          .environment = DoctorEnvironmentFrom(top["environment"])};
}

}  // namespace

std::string FormatDoctorFile(const std::string& program, const Facts& facts,
                             const Environment& environment,
                             const std::vector<ResultFinding>& findings) {
  Json json = {{"kind", kDoctorKind},
               {"format", kDoctorFormat},
               {"program", program},
               {"fingerprint", FingerprintOf(facts.host.machine).id},
               {"hardware", DescribeHardware(facts)},
               {"environment", DoctorEnvironmentToJson(environment)},
               {"files", Json::array()},
               {"missing_libraries", Json::array()},
               {"findings", Json::array()}};
  for (const ModuleFacts& module : facts.program.modules) {
    json["files"].push_back(ModuleToJson(module));
  }
  for (const MissingLibrary& library : facts.program.missing_libraries) {
    json["missing_libraries"].push_back(library.name);
  }
  for (const ResultFinding& finding : findings) {
    Json entry = {{"id", finding.id},
                  {"severity", finding.serious ? "serious" : "note"},
                  {"evidence", finding.cause},
                  {"fix", finding.fix}};
    if (!finding.waiver.empty()) entry["waived"] = finding.waiver;
    json["findings"].push_back(std::move(entry));
  }
  return FormatJson(json);
}

Platform ParsePlatform(std::string_view text, const fs::path& file) {
  const std::string name = Printable(file.native());
  if (text.starts_with("version https://git-lfs")) return PlatformOf(ParseRecord(text, file));
  const Json json = ParseJson(text, name);
  if (json.is_object() && json.value("kind", Json()) == kDoctorKind) {
    return DoctorPlatformFrom(json, name);
  }
  if (json.is_object() && json.contains("recordings")) return PlatformOf(ParseRecord(text, file));
  throw Error("{}: is neither a record nor the output of `peakgate doctor --json`", name);
}

}  // namespace peakgate
