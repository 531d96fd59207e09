#include "subjects/python/python_command.h"

#include <algorithm>

#include "core/system/text.h"
#include "python_client_files.h"
#include "sides/changes/python_tests.h"
#include "subjects/command/side_command.h"
#include "subjects/python_bytecode.h"

namespace peakgate {
namespace {

void Append(Variables& variables, const char* name, char separator, const std::string& value) {
  std::string& text = variables[name];
  if (!text.empty()) text += separator;
  text += value;
}

// Among the compiled modules, where the tracer passes over it.
fs::path WriteClient(const fs::path& bytecode) {
  fs::path folder = bytecode / ".client";
  if (folder.native().find(':') != std::string::npos)
    throw Error("{}: Python cannot search a folder with a colon in its path", folder.string());
  for (const auto& [name, content] : kPythonClientFiles) {
    const fs::path file = folder / "peakgate_python" / name;
    if (TryReadFile(file) != content) WriteFileAtomically(file, content);
  }
  return folder;
}

// asv itself would make an environment for each commit, so only its Python is wanted.
void TurnToAsvClient(std::vector<std::string>& words) {
  const auto asv = std::find_if(words.begin() + 1, words.end(),
                                [](const fs::path& word) { return word.filename() == "asv"; });
  if (asv != words.end() && asv[-1] == "-m") {
    words.erase(asv - 1, words.end());
  } else if (asv != words.end()) {
    *asv = fs::path(*asv).replace_filename("python3");
    words.erase(asv + 1, words.end());
  }
  words.insert(words.end(), {"-m", "peakgate_python.for_asv"});
}

}  // namespace

Command PythonCommand(const Suite& suite, const Side& side, Json task) {
  Command command = side.command;
  Variables& variables = command.variables;
  const fs::path bytecode = KeepBytecodeApart(suite, side, command);
  Append(variables, "PYTHONPATH", ':', WriteClient(bytecode));
  if (suite.python_tests == Suite::PythonTests::kAsv) {
    task["folder"] = AsvFolderOf(suite).lexically_relative(WorkingFolderOf(suite));
    TurnToAsvClient(command.arguments);
  } else {
    Append(variables, "PYTEST_ADDOPTS", ' ',
           "-p peakgate_python.for_pytest -s -o " +
               ShellQuote("cache_dir=" + (bytecode / ".pytest").native()));
    variables["COVERAGE_FILE"] = bytecode / ".coverage";
  }
  variables["PEAKGATE_INTERNAL_PYTHON"] = task.dump(-1, ' ', false, Json::error_handler_t::replace);
  return CommandToStart(suite, std::move(command));
}

}  // namespace peakgate
