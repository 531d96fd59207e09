#include "sides/tree/checkout.h"

#include <algorithm>

#include "core/system/paths.h"
#include "core/system/text.h"

namespace peakgate {
namespace {

// What may stand around a path in a list or among flags.
constexpr std::string_view kAroundWord = " \"',=:;";

// A link such as build -> /scratch counts where it stands.
fs::path PlaceOfBuild(const Checkout& checkout) {
  return Rebase(checkout.build, checkout.project, RealPath(checkout.project))
      .value_or(RealPath(checkout.build));
}

bool StartsPathAt(const std::string& text, std::size_t at) {
  const std::size_t word = at == 0 ? 0 : text.find_last_of(kAroundWord, at - 1) + 1;
  return word == at || (text[word] == '-' && text.find('/', word) == at);  // as in -I/include
}

}  // namespace

Checkout CheckoutOf(const Suite& suite, const Repository* repository) {
  Checkout checkout{RealPath(repository == nullptr ? suite.source_dir : repository->Root()),
                    PlainPath(suite.source_dir), PlainPath(suite.build_dir)};
  checkout.base = checkout.root.parent_path();
  const fs::path above_build = PlaceOfBuild(checkout).parent_path();
  while (checkout.base.has_relative_path() && !IsAtOrBelow(above_build, checkout.base)) {
    checkout.base = checkout.base.parent_path();
  }
  return checkout;
}

Checkout CheckoutIn(const fs::path& entry, const Checkout& today) {
  const fs::path base = TreeOf(entry);
  const fs::path root = Rebase(today.root, today.base, base).value();
  return {root, Rebase(RealPath(today.project), today.root, root).value_or(root),
          Rebase(PlaceOfBuild(today), today.base, base).value(), base};
}

FolderMap::FolderMap(const Checkout& from, const Checkout& to) {
  for (const auto member :
       {&Checkout::project, &Checkout::root, &Checkout::build, &Checkout::base}) {
    const fs::path& folder = from.*member;
    if (folder.empty() || (to.*member).empty()) continue;
    folders_.emplace_back(folder, to.*member);
    if (folder.is_absolute()) folders_.emplace_back(RealPath(folder), to.*member);
  }
  std::stable_sort(folders_.begin(), folders_.end(), [](const auto& a, const auto& b) {
    return a.first.native().size() > b.first.native().size();
  });
}

std::optional<fs::path> FolderMap::Move(const fs::path& path) const {
  for (const auto& [from, to] : folders_) {
    if (IsAtOrBelow(path, from)) return Rebase(path, from, to);
  }
  return std::nullopt;
}

std::string FolderMap::MoveText(const std::string& text, const Choice& moves) const {
  std::string moved;
  std::size_t done = 0;
  for (std::size_t at = text.find('/'); at != std::string::npos;
       at = text.find('/', std::max(at + 1, done))) {
    if (!StartsPathAt(text, at)) continue;
    for (const auto& [from, to] : folders_) {
      const std::size_t rest = at + from.native().size();
      if (text.compare(at, from.native().size(), from.native()) != 0) continue;
      const std::size_t end = std::min(text.find_first_of(kAroundWord, rest), text.size());
      if (end > rest && text[rest] != '/') continue;
      // A path that climbs out of the folder would lead nowhere in the other.
      const fs::path path = PlainPath(text.substr(at, end - at));
      const std::optional<fs::path> target = Move(path);
      if (target && moves(path, *target)) {
        moved += text.substr(done, at - done) + (IsAtOrBelow(path, from)
                                                     ? to.native() + text.substr(rest, end - rest)
                                                     : target->native());
        done = end;
      }
      break;
    }
  }
  return moved + text.substr(done);
}

Checkout WithoutBase(Checkout checkout) {
  checkout.base.clear();
  return checkout;
}

std::vector<fs::path> StagedFiles(const Checkout& today) {
  const FolderMap own(WithoutBase(today), today);
  std::vector<fs::path> files;
  for (const fs::path file :
       Split(TryReadFile(today.build / "install_manifest.txt").value_or(""), '\n')) {
    if (own.Move(PlainPath(file))) files.push_back(RealPath(file.parent_path()) / file.filename());
  }
  return files;
}

}  // namespace peakgate
