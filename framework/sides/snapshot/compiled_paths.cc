#include "sides/snapshot/compiled_paths.h"

#include <set>

#include "core/system/paths.h"
#include "core/system/text.h"
#include "elf/elf_file.h"

namespace peakgate {
namespace {

bool IsHarmless(std::string_view path) {
  if (path.ends_with("/bin/peakgate")) return true;
  // A message may go on after it, as in "/project/parser.cc:12: check failed".
  const std::string ending = fs::path(path.substr(0, path.find_first_of(":;,)\n"))).extension();
  return MatchesFilter(
      ending, ".c:.cc:.cpp:.cxx:.h:.hh:.hpp:.hxx:.inc:.inl:.ipp:.cuh:.f:.f90:.gcda:.rs:.go");
}

bool HasPathInto(std::string_view folder, std::string_view bytes, std::string_view skipped) {
  for (std::size_t at = bytes.find(folder); at != std::string_view::npos;
       at = bytes.find(folder, at + 1)) {
    const std::string_view path = TextAt(bytes, at);
    const bool is_skipped =
        path.data() >= skipped.data() && path.data() < skipped.data() + skipped.size();
    if (!is_skipped && !IsHarmless(path)) return true;
  }
  return false;
}

}  // namespace

bool NamesFolderOf(const Checkout& checkout, const fs::path& file) {
  const std::optional<ElfFile> elf = ElfFile::TryOpen(file);
  const std::string text = elf ? "" : TryReadFile(file).value_or("");
  for (const fs::path& folder :
       std::set{checkout.root, checkout.project, checkout.build, RealPath(checkout.build)}) {
    if (!elf && HasPathInto(folder.native(), text, "")) return true;
    if (!elf) continue;
    for (const Elf64_Phdr& segment : elf->segments()) {
      if (segment.p_type == PT_LOAD &&
          HasPathInto(folder.native(), elf->LoadedAt(segment.p_vaddr), elf->Section(".dynstr")))
        return true;
    }
  }
  return false;
}

}  // namespace peakgate
