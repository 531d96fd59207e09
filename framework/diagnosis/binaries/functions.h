#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "elf/elf_file.h"

namespace peakgate {

struct ElfFunction {
  std::uint64_t address = 0;
  std::uint64_t size = 0;
  std::string_view name;   // mangled; empty in a stripped file
  bool is_global = false;  // neither static nor inline
};

// By address. A stripped file's come from its unwind table.
std::vector<ElfFunction> ListFunctions(const ElfFile& file);

// A name that is not C++'s stays as it is.
std::string Demangled(const std::string& symbol);

// Demangled, without template arguments and parameters, and short; or else the address.
std::string DisplayName(const ElfFunction& function);

// Whether the user would know it: it has a name, and is no template of the standard library's.
bool HasTellingName(const ElfFunction& function);

// Tells the code under test from what is linked in beside it: peakgate's own, a test framework's,
// and the C and CUDA runtimes'.
class CodeUnderTest {
 public:
  explicit CodeUnderTest(const ElfFile& file);

  bool holds_peakgate() const { return holds_peakgate_; }
  // Whether its name shows that it is not under test.
  bool RulesOut(const ElfFunction& function) const;
  // False too where that cannot be told.
  bool Holds(const ElfFunction& function) const;

 private:
  bool holds_peakgate_ = false;
  std::uint64_t peakgate_start_ = 0;  // the linker puts the user's objects before it
};

}  // namespace peakgate
