#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/variables.h"
#include "core/system/files.h"

namespace peakgate {

// What CMake knows of a test binary. The CMake functions write it to `<executable>.peakgate`, and
// to `<build>/peakgate/suites/<configuration>/<name>.peakgate`. A project without CMake lists its
// suites in peakgate.json, and the tool writes the first of those files.
//
// The file is a list of `key=value` lines, with a key repeated for a list, because CMake cannot
// escape what a generator expression yields.
struct Suite {
  enum class Start {
    kProgram,      // the executable is started with the arguments
    kCommandLine,  // the arguments are a whole command, and the executable only stands for it
    kNever,        // the executable is any file with code, and is only read
  };

  std::string name;  // the CMake target
  std::string kind;  // see subjects/kinds
  Start start = Start::kProgram;
  fs::path executable;
  fs::path source_dir;  // of the top-level project
  fs::path build_dir;
  fs::path directory;         // where ctest starts its tests, unless a property names another
  fs::path cmake;             // the program; empty for a binary built without the CMake functions
  std::string configuration;  // "Release"; may be empty
  std::string compiler;       // "GNU 12.2.0"
  std::string flags;
  std::string test_filter;               // set when the binary also holds other tests
  fs::path client;                       // the folder of the CMake functions that made it
  std::vector<std::string> labels;       // key "label"
  std::vector<std::string> properties;   // key "property": names and values in turn
  std::vector<std::string> arguments;    // key "argument", or "word" if it may be empty
  std::vector<fs::path> runtime_files;   // key "runtime_file": files or folders
  std::vector<fs::path> libraries;       // key "library": the project's own shared libraries
  std::vector<fs::path> sources;         // key "source": of its own target
  std::vector<fs::path> linked_sources;  // key "linked_source": of the targets that it links
  std::vector<std::string> peak_words;   // key "peak_word": its peak assertions, as CMake got them
  std::string only_test;                 // the name of its one test, where no program lists them
  bool builds_program = false;           // that the command starts
  std::vector<std::string> metrics;      // that are gated beside its time
  // At most one is set: a pattern for the figure, or the named figures, that the command prints.
  std::string rate;
  std::string cost;
  std::string rows;
  std::string reset;  // for the shell; it runs before each run of the command

  bool is_listed = false;     // in peakgate.json
  std::string build_command;  // for the shell; only of such a suite, and it may have none
  enum class PythonTests { kNone, kPytest, kAsv };
  PythonTests python_tests = PythonTests::kNone;
};

inline bool IsListed(const Suite& suite) { return suite.is_listed; }

// False for a lone binary, whose folders are only a guess.
inline bool HasProject(const Suite& suite) { return !suite.cmake.empty() || IsListed(suite); }

inline bool IsCommandLine(const Suite& suite) { return suite.start == Suite::Start::kCommandLine; }

inline bool IsEverRun(const Suite& suite) { return suite.start != Suite::Start::kNever; }

// An interpreter's libraries fit only the packages that are installed with them, so a snapshot
// cannot bring them back.
inline bool KeepsThirdPartyLibraries(const Suite& suite) {
  return !IsCommandLine(suite) || suite.builds_program;
}

// What the suite's ENVIRONMENT property sets.
Variables DeclaredVariables(const Suite& suite);

// A GoogleTest filter may name a test by itself, or with its suite in front, as ctest does.
bool ChoosesTest(const std::string& filter, const std::string& suite, const std::string& test);

std::optional<std::string> PropertyOf(const Suite& suite, std::string_view name);
// Empty where the suite does not say.
fs::path WorkingFolderOf(const Suite& suite);
// The one in the build folder's list.
fs::path SuiteFileOf(const Suite& suite);

// Throws Error when the file is missing or lacks a name or an executable.
Suite ReadSuite(const fs::path& file);
Suite ParseSuite(const std::string& text, const fs::path& file);

// From the file beside the executable. Without one, the name is the executable's and both folders
// are the current one.
Suite SuiteOf(const fs::path& executable);

// The suites of a build folder, by name. An empty `configuration` picks the only one there, or
// else that of CMAKE_BUILD_TYPE. Throws Error when the folder is no build folder, has no suite, or
// leaves the configuration open.
std::vector<Suite> SuitesIn(const fs::path& build_dir, const std::string& configuration = "");

// Whether it is CMake's, or the one that peakgate.json builds into.
bool IsBuildFolder(const fs::path& folder);

// Where the user names none: ./build, unless peakgate.json builds into another.
fs::path DefaultBuildFolder();

}  // namespace peakgate
