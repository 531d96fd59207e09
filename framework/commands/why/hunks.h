#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "commands/why/differences.h"
#include "sides/rebuild/tree_edits.h"

namespace peakgate::why {

// Lines count from 0.
struct LineRange {
  std::size_t first = 0;
  std::size_t count = 0;
};

struct Hunk {
  enum class Kind {
    kLines,      // as in `git diff`
    kWholeFile,  // a new, removed or binary file, or a link
    kName,       // a text file's name or mode
  };

  Kind kind = Kind::kLines;
  std::string file;      // from the root; for a removed one, as it was
  std::string old_file;  // another, if it was renamed
  std::string name;      // for the user
  LineRange before;
  LineRange after;
  std::string heading;  // the line that starts its function, as git guesses it
  std::string removed;  // the lines, of any text file
  std::string added;
};

// Two versions of a project. Names are paths from the roots.
struct Versions {
  fs::path old_root;
  fs::path new_root;
  std::set<std::string> names;                   // of all files that may differ
  std::map<std::string, std::string> old_names;  // of those that were renamed
  std::set<std::string> untracked;               // those of the new version that git does not have
};

// What differs between two versions, in parts that can be undone one by one. It only reads them.
class Hunks {
 public:
  // It makes its files in `scratch`. Throws Error.
  Hunks(const Versions& versions, fs::path scratch);

  const std::vector<Hunk>& list() const { return hunks_; }
  // Of each text file that differs.
  const std::vector<std::string>& old_texts() const { return old_texts_; }
  const std::vector<std::string>& new_texts() const { return new_texts_; }

  // What makes the old version the new one with a subset undone. The names are always the same.
  TreeEdits EditsWithout(const Subset& undone) const;
  // For `git apply` at the new root.
  std::string PatchThatUndoes(const Subset& undone) const;

 private:
  struct File {
    std::string old_name;
    std::string name;
    fs::path before;  // empty where there is none
    fs::path after;
    std::size_t text = 0;  // in old_texts_ and new_texts_
    Subset hunks;
  };

  void AddFile(File file);
  // False where git shows no line that differs.
  bool AddLines(File& file);
  void AddHunk(File& file, Hunk hunk);
  void AddEdits(const File& file, const Subset& undone, TreeEdits& edits) const;

  fs::path scratch_;
  std::vector<File> files_;
  std::vector<Hunk> hunks_;
  std::vector<std::string> old_texts_;
  std::vector<std::string> new_texts_;
};

}  // namespace peakgate::why
