#include "sides/rebuild/rebuild_options.h"

#include "core/system/content_hash.h"
#include "core/system/paths.h"
#include "core/system/text.h"
#include "sides/cache/cache_layout.h"
#include "sides/cache/fields.h"
#include "sides/rebuild/build_secrets.h"
#include "sides/rebuild/build_step.h"
#include "sides/rebuild/rebuild_entry.h"
#include "sides/rebuild/user_options.h"

namespace peakgate {
namespace {

Fields FieldsOfOptions(const CacheVariables& options) {
  Fields fields;
  for (const auto& [name, entry] : options) fields[name] = entry.type + "=" + entry.value;
  return fields;
}

// An option's value is a part of the cached one, and may be a secret. So only its place is stored.
Fields PlacesOfOptions(const CacheVariables& options, const CacheVariables& cache) {
  Fields places;
  for (const auto& [name, entry] : options) {
    places[name] = fmt::format("{} {}", cache.at(name).value.find(entry.value), entry.value.size());
  }
  return places;
}

CacheVariables OptionsAt(const Fields& places, const CacheVariables& cache) {
  CacheVariables options;
  for (const auto& [name, place] : places) {
    const std::vector<std::string> numbers = Split(place, ' ');
    options[name] = {cache.at(name).type, cache.at(name).value.substr(std::stoul(numbers.at(0)),
                                                                      std::stoul(numbers.at(1)))};
  }
  return options;
}

}  // namespace

RebuildOptions OptionsFor(const RebuildRequest& request, const fs::path& root) {
  const Suite& suite = request.today;
  const std::string text = ReadFile(suite.build_dir / "CMakeCache.txt");
  RebuildOptions options{.today = CheckoutOf(suite, request.repository),
                         .cache = ParseCMakeCache(text)};
  // It is as it was given, if CMake has run with it more than once.
  if (const auto file = options.cache.find("CMAKE_TOOLCHAIN_FILE");
      file != options.cache.end() && !file->second.value.empty()) {
    file->second.value =
        FindToolchainFile(file->second.value, options.today.build, options.today.project);
  }
  options.preset = InferPreset(options.today, options.cache);

  const std::string key = HashText(ThisRelease() + request.repository->Head().value_or("") + text);
  const RebuildEntry entry = EnterEntry(root, root / kOptionsFolder / key, request);
  const fs::path file = entry.folder / "options";
  std::optional<Fields> found;
  const auto is_known = [&] {
    found = ReadFields(file);
    return found.has_value();
  };
  RunOnce(entry, "options", request, is_known, [&](bool /*failed_before*/) {
    if (request.progress) request.progress("Finding the CMake options of this build");
    fs::remove(entry.log());
    const auto hide_secrets = [&] { BuildSecrets(suite, entry.folder).Hide(entry.folder); };
    try {
      found = PlacesOfOptions(
          FindUserOptions(
              {.cmake = suite.cmake,
               .today = options.today,
               .repository = request.repository,
               .cache = options.cache,
               .environment = options.preset ? options.preset->environment : Variables(),
               .cache_root = root,
               .log = entry.log(),
               .progress = request.progress}),
          options.cache);
    } catch (const std::exception&) {
      hide_secrets();
      throw;
    }
    hide_secrets();
    WriteFields(file, *found);
  });
  options.users = OptionsAt(*found, options.cache);
  if (options.preset) options.users.merge(SwitchesAgainst(*options.preset, options.cache));
  return options;
}

Fields IdentityOfOptions(const RebuildOptions& options) {
  const Preset preset = options.preset.value_or(Preset());
  return {{"generator", Join(GeneratorArguments(options.cache), " ")},
          {"options", FormatFields(FieldsOfOptions(options.users))},
          {"preset", preset.name},
          {"of preset", FormatFields(FieldsOfOptions(preset.variables))}};
}

Command ConfigureCommand(const fs::path& cmake, const RebuildOptions& options,
                         const Checkout& old) {
  CacheVariables defined = options.users;
  Variables environment;
  if (options.preset) {
    const Preset then =
        PresetIn(old, options.today, options.preset->name).value_or(*options.preset);
    defined = WithOldPreset(defined, options.cache, *options.preset, then);
    environment = then.environment;
  }
  Command command{
      {cmake, "-S", old.project, "-B", old.build}, old.root, BuildVariables(old.base, environment)};
  if (options.preset) {
    // `ctest --preset` hands today's down to this process.
    for (const auto& [name, value] : options.preset->environment) {
      if (!environment.contains(name) && name != "PATH") command.variables.erase(name);
    }
  }
  for (const auto& part : {GeneratorArguments(options.cache),
                           DefineArguments(Relocate(defined, options.today, old))}) {
    command.arguments.insert(command.arguments.end(), part.begin(), part.end());
  }
  return command;
}

}  // namespace peakgate
