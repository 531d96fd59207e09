#include "store/git/trees.h"

#include <algorithm>
#include <array>
#include <iterator>

#include "core/system/error.h"
#include "core/system/text.h"

namespace peakgate {

std::string Trees::Entry::Id() const {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string id;
  for (const char byte : raw_id) {
    id += kDigits[static_cast<unsigned char>(byte) / 16];
    id += kDigits[static_cast<unsigned char>(byte) % 16];
  }
  return id;
}

const Trees::Entry* Trees::Tree::Find(std::string_view name) const {
  const auto found = std::find_if(entries.begin(), entries.end(),
                                  [&](const Entry& entry) { return entry.name == name; });
  return found == entries.end() ? nullptr : &*found;
}

std::shared_ptr<const Trees::Tree> Trees::Read(const std::string& id) {
  // A commit's trees are needed again when its parent is looked at, and then no more.
  constexpr std::size_t kRecentTrees = 24;
  const auto known = std::find_if(recent_.begin(), recent_.end(),
                                  [&](const auto& tree) { return tree->id == id; });
  if (known != recent_.end()) {
    std::rotate(recent_.begin(), known, std::next(known));
    return recent_.front();
  }
  const auto tree = std::make_shared<Tree>();
  tree->id = id;
  if (!id.empty()) tree->body = repository_.ReadObject(id);
  // Each entry is "<mode> <name>\0<id as bytes>".
  const std::size_t id_bytes = id.size() / 2;
  for (std::string_view rest = tree->body; !rest.empty();) {
    const std::size_t space = rest.find(' ');
    const std::size_t end = rest.find('\0', space);
    if (end == std::string_view::npos || rest.size() - end <= id_bytes) {
      throw Error("{}: the tree {} is damaged; run `git fsck`", repository_.Root().string(), id);
    }
    tree->entries.push_back({rest.substr(0, space), rest.substr(space + 1, end - space - 1),
                             rest.substr(end + 1, id_bytes)});
    rest.remove_prefix(end + 1 + id_bytes);
  }
  recent_.push_front(tree);
  if (recent_.size() > kRecentTrees) recent_.pop_back();
  return tree;
}

std::string Trees::FolderId(const std::string& commit, const std::string& folder) {
  constexpr std::string_view kFirstWord = "tree ";
  constexpr std::size_t kKnownFolders = 256;
  const std::string key = commit + folder;
  if (const auto known = folder_ids_.find(key); known != folder_ids_.end()) return known->second;
  const std::string body = repository_.ReadObject(commit);
  if (!body.starts_with(kFirstWord)) {
    throw Error("{}: {} is not a commit", repository_.Root().string(), commit);
  }
  std::string id = body.substr(kFirstWord.size(), commit.size());
  for (const std::string& name : Split(folder, '/')) {
    const auto tree = Read(id);
    const Entry* entry = tree->Find(name);
    id = entry != nullptr && entry->is_tree() ? entry->Id() : "";
  }
  if (folder_ids_.size() >= kKnownFolders) folder_ids_.clear();
  return folder_ids_[key] = id;
}

bool Trees::Holds(const std::string& commit, const std::string& path) {
  const fs::path file(path);
  return Read(FolderId(commit, file.parent_path()))->Find(file.filename().native()) != nullptr;
}

std::optional<std::string> Trees::Content(const std::string& commit, const std::string& path) {
  const fs::path file(path);
  const auto folder = Read(FolderId(commit, file.parent_path()));
  const Entry* entry = folder->Find(file.filename().native());
  if (entry == nullptr || !entry->mode.starts_with("100")) return std::nullopt;
  return repository_.ReadObject(entry->Id());
}

void Trees::CollectAdded(const std::string& now, const std::string& before,
                         const std::string& prefix, std::vector<std::string>& files) {
  // A record lies two folders deep, and a tree from a pull request may be of any depth.
  if (now == before || std::count(prefix.begin(), prefix.end(), '/') > 2) return;
  const auto tree = Read(now);
  const auto old_tree = Read(before);
  const std::vector<Entry>& entries = tree->entries;
  const std::vector<Entry>& old_entries = old_tree->entries;
  // Of thousands of entries, nearly all are in the common start or the common end.
  const auto [first, old_first] =
      std::mismatch(entries.begin(), entries.end(), old_entries.begin(), old_entries.end());
  const auto [last, old_last] =
      std::mismatch(entries.rbegin(), std::make_reverse_iterator(first), old_entries.rbegin(),
                    std::make_reverse_iterator(old_first));
  std::unordered_map<std::string_view, const Entry*> old_by_name;
  for (auto old = old_first; old != old_last.base(); ++old) old_by_name[old->name] = &*old;
  for (auto entry = first; entry != last.base(); ++entry) {
    const Entry* old = old_by_name[entry->name];
    if (old != nullptr && *old == *entry) continue;
    const std::string path = prefix + std::string(entry->name);
    if (entry->is_tree()) {
      CollectAdded(entry->Id(), old != nullptr && old->is_tree() ? old->Id() : "", path + "/",
                   files);
    } else if (old == nullptr) {
      files.push_back(path);
    }
  }
}

std::vector<std::string> Trees::AddedFiles(const std::string& commit,
                                           const std::vector<std::string>& parents,
                                           const std::string& folder) {
  const std::string now = FolderId(commit, folder);
  std::vector<std::string> before;
  before.reserve(parents.size());
  for (const std::string& parent : parents) before.push_back(FolderId(parent, folder));
  if (before.empty()) before.emplace_back();
  if (std::find(before.begin(), before.end(), now) != before.end()) return {};

  std::vector<std::string> files;
  for (const std::string& id : before) CollectAdded(now, id, "", files);
  std::unordered_map<std::string, std::size_t> lacking_parents;
  std::vector<std::string> added;
  for (const std::string& file : files) {
    if (++lacking_parents[file] == before.size()) added.push_back(file);
  }
  return added;
}

void Trees::CollectChanged(const std::string& a, const std::string& b, const std::string& prefix,
                           const std::string& left_out, std::set<std::string>& files) {
  constexpr std::size_t kMaxPathBytes = 4096;
  if (a == b || prefix.size() > kMaxPathBytes) return;
  const std::array trees = {Read(a), Read(b)};
  std::map<std::string_view, std::array<const Entry*, 2>> by_name;
  for (std::size_t side = 0; side < trees.size(); ++side) {
    for (const Entry& entry : trees[side]->entries) by_name[entry.name][side] = &entry;
  }
  const auto is_file = [](const Entry* entry) { return entry != nullptr && !entry->is_tree(); };
  const auto tree_id = [](const Entry* entry) {
    return entry != nullptr && entry->is_tree() ? entry->Id() : "";
  };
  for (const auto& [name, sides] : by_name) {
    const std::string path = prefix + std::string(name);
    const bool same = sides[0] != nullptr && sides[1] != nullptr && *sides[0] == *sides[1];
    if (same || path == left_out) continue;
    if (is_file(sides[0]) || is_file(sides[1])) files.insert(path);
    CollectChanged(tree_id(sides[0]), tree_id(sides[1]), path + "/", left_out, files);
  }
}

std::set<std::string> Trees::ChangedFiles(const std::string& a, const std::string& b,
                                          const std::string& folder) {
  std::set<std::string> files;
  CollectChanged(FolderId(a, ""), FolderId(b, ""), "", folder, files);
  return files;
}

std::map<std::string, std::string> Trees::List(const std::string& commit,
                                               const std::string& folder) {
  const auto tree = Read(FolderId(commit, folder));
  std::map<std::string, std::string> ids;
  for (const Entry& entry : tree->entries) ids.emplace(entry.name, entry.Id());
  return ids;
}

std::string Trees::ListTreeWithout(const std::string& id, std::string_view folder) {
  const std::size_t slash = folder.find('/');
  const auto tree = Read(id);
  std::string list;
  for (const Entry& entry : tree->entries) {
    std::string content(entry.raw_id);
    if (entry.name == folder) continue;
    if (entry.name == folder.substr(0, slash) && entry.is_tree()) {
      content = ListTreeWithout(entry.Id(), folder.substr(slash + 1));
      // A folder that holds only the store did not exist before the first record.
      if (content.empty()) continue;
    }
    list += fmt::format("{} {}/{}:{}", entry.mode, entry.name, content.size(), content);
  }
  return list;
}

std::string Trees::ListWithout(const std::string& commit, const std::string& folder) {
  return ListTreeWithout(FolderId(commit, ""), folder);
}

}  // namespace peakgate
