#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/settings/suite.h"
#include "sides/cache/fields.h"
#include "sides/tree/checkout.h"

namespace peakgate {

// A file's place in a snapshot starts with one of these.
inline Checkout PlacesInSnapshot() { return {"source", "project", "build"}; }
inline constexpr std::string_view kThirdPartyFolder = "third-party";

// What a snapshot holds. Its id is the hash of this as text.
struct Manifest {
  std::string suite;
  std::string commit;
  std::string release;
  Checkout folders;        // real paths, as recorded
  std::string executable;  // a place
  std::string program;     // of a command that starts a target; a place
  std::string settings;    // see HashOfSettings
  std::string arguments;   // of a command; a hash, since they may hold a secret
  bool names_folders = false;
  bool needs_commit = false;  // it lacks some of the tracked files that the tests use
  Fields files;               // place: hash
  Fields entries;             // place: "file MODE", "placeholder SIZE", "folder" or a link
  Fields library_folders;     // places, with no values
  Fields installed;           // place of a third-party library: its path
  Fields untracked;           // place of an input that it does not hold: see HashOfInput
};

std::string FormatManifest(const Manifest& manifest);
// Nothing when the snapshot's manifest is missing or does not hash to the folder's name.
std::optional<Manifest> ReadManifest(const fs::path& snapshot);
// The places whose files are missing or altered.
std::vector<std::string> DamagedPlaces(const fs::path& snapshot, const Manifest& manifest);

// Of what a snapshot is run with, and cannot hold since it may be a secret: the suite's working
// folder, EXTRA_ARGS and ENVIRONMENT. The tuning variables are in the record.
std::string HashOfSettings(const Suite& suite);
std::string HashOfArguments(const Suite& suite);
// Empty where it is missing.
std::string HashOfInput(const fs::path& file);

}  // namespace peakgate
