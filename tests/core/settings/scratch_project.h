#pragma once

#include <string>
#include <string_view>

#include "core/settings/settings.h"
#include "support/error_text.h"

namespace peakgate {

// A folder that may hold a peakgate.json.
class ScratchProject {
 public:
  const fs::path& root() const { return folder_.path(); }
  fs::path file() const { return root() / "peakgate.json"; }

  Settings Load(Variables variables = {}) const {
    variables.emplace("HOME", "/home/user");
    return LoadSettings(root(), root(), variables);
  }

  Settings LoadFile(std::string_view json, const Variables& variables = {}) const {
    WriteFileAtomically(file(), json);
    return Load(variables);
  }

  std::string VariableError(const std::string& name, const std::string& value) const {
    return ErrorTextOf([&] { Load({{name, value}}); });
  }

  std::string FileError(std::string_view json) const {
    return ErrorTextOf([&] { LoadFile(json); });
  }

 private:
  TemporaryFolder folder_;
};

}  // namespace peakgate
