#pragma once

#include <map>
#include <string>

#include "store/git/repository.h"
#include "store/trend/note.h"

// The git ref that holds the trend. All of this needs the git program, and throws Error.
namespace peakgate {

inline constexpr const char* kNotesRef = "refs/notes/peakgate";

// The object id of each commit's note.
std::map<std::string, std::string> ListNotes(const Repository& repository);

// Adds the run to the commit's note. What is there stays, also if it cannot be read.
void AddToNote(const Repository& repository, const std::string& commit, NotedRun run);

// A remote is a name or a URL. That may hold a token, so no message shows it.

// Joins the remote's notes with the clone's.
void FetchNotes(const Repository& repository, const std::string& remote);
// Never by force: where another job was first, it fetches and tries again.
void PushNotes(const Repository& repository, const std::string& remote);

}  // namespace peakgate
