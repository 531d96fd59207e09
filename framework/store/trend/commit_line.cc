#include "store/trend/commit_line.h"

#include <algorithm>

#include "core/system/text.h"
#include "store/git/git_command.h"

namespace peakgate {
namespace {

std::vector<std::string> RevisionLines(const Repository& repository,
                                       std::vector<std::string> options, const std::string& tip) {
  options.insert(options.begin(), "rev-list");
  options.insert(options.end(), {tip, "--"});
  return Split(GitOutput(GitCommand(repository.Root(), options)), '\n');
}

// HEAD where it follows that commit along first parents, or where no ancestor has a note.
std::string TipOfLine(const Repository& repository, const std::string& head,
                      const std::map<std::string, std::string>& notes) {
  if (notes.empty() || notes.contains(head)) return head;
  for (const std::string& commit : RevisionLines(repository, {"--date-order"}, head)) {
    if (!notes.contains(commit)) continue;
    const std::vector<std::string> own = RevisionLines(repository, {"--first-parent"}, head);
    return std::count(own.begin(), own.end(), commit) > 0 ? head : commit;
  }
  return head;
}

}  // namespace

CommitLine::CommitLine(const Repository& repository,
                       const std::map<std::string, std::string>& notes) {
  const std::optional<std::string> head = repository.Head();
  if (!head) return;
  for (const std::string& line :
       RevisionLines(repository, {"--first-parent", "--reverse", "--format=%ct %T %s"},
                     TipOfLine(repository, *head, notes))) {
    if (const std::string_view heading = "commit "; line.starts_with(heading)) {
      places_[line.substr(heading.size())] = commits_.size();
      commits_.push_back(
          {.id = line.substr(heading.size()), .number = static_cast<int>(commits_.size()) + 1});
    } else if (!commits_.empty()) {
      std::string_view rest = line;
      commits_.back().time =
          static_cast<std::int64_t>(ParseNumber(TakeField(rest, ' ')).value_or(0));
      commits_.back().tree = TakeField(rest, ' ');
      commits_.back().subject = Printable(rest);
    }
  }
}

const TrendCommit* CommitLine::Find(const std::string& id) const {
  const auto found = places_.find(id);
  return found == places_.end() ? nullptr : &commits_[found->second];
}

}  // namespace peakgate
