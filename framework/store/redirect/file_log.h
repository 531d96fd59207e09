#pragma once

// Tells the tool which files a process uses. Each function keeps errno, and logs a path only once.
#include "store/redirect/plain_path.h"

namespace peakgate {

// Lines: the log's path, then the folders below which reads are of interest.
inline constexpr const char* kFileLogVariable = "PEAKGATE_INTERNAL_FILE_LOG";

// Lines: a folder that the process must not change, then its build folder, which it may.
inline constexpr const char* kGuardVariable = "PEAKGATE_INTERNAL_GUARD";
// If set, the log holds all that the process depends on, wherever it lies.
inline constexpr const char* kLogInputsVariable = "PEAKGATE_INTERNAL_LOG_INPUTS";
// If set, each process logs its peak memory when it ends.
inline constexpr const char* kLogMemoryVariable = "PEAKGATE_INTERNAL_LOG_MEMORY";
// "NAME=value", which then holds even where a script sets that variable itself.
inline constexpr const char* kForcedVariable = "PEAKGATE_INTERNAL_FORCED";
// Stands for the working folder among the variables.
inline constexpr const char* kWorkingFolderName = ".";

// A private copy lies beside the log, and has this after the log's name.
inline constexpr const char* kPrivateCopyInfix = "-copy-";

// An entry of the log is one of these, a plain path and a zero byte.
enum class FileEvent : char {
  kLogStarts = 'P',
  kWorkloadStarts = 'S',
  kRead = 'R',  // or tried to
  kRedirected = 'O',
  kStarted = 'X',  // as a program; wherever it lies
  kLoaded = 'L',
  kCreated = 'C',
  kTemporary = 'U',    // created under a unique name, by mkstemp or its kin
  kOverwritten = 'T',  // it was there, and its content is dropped
  kUpdated = 'V',      // it was there, and is opened for reading and writing, as a database is
  kShared = 'W',       // it was there, and is changed or removed; also a port or a lock
  kPeakMemory = 'H',   // in KiB

  // Only under kLogInputsVariable.
  kReadElsewhere = 'E',
  kExamined = 'M',  // by stat or access
  kVariable = 'G',  // its name
  kUnseenInput = '?',
};

// As getenv, past its hook.
char* FindVariable(const char* name);
// As LogText, under kLogInputsVariable.
void LogInput(FileEvent event, const char* text);

// Ends the process if the path lies in the guarded folder.
void RefuseToChange(int folder, const char* path);
void LogUse(FileEvent event, int folder, const char* path);
// Before the file is opened with these flags, or is removed, which counts as O_WRONLY.
void LogWrite(int folder, const char* path, int flags);
// Before it is opened for reading and writing. False, with nothing logged, unless it is a file that
// was there before this process.
bool LogUpdate(int folder, const char* path);

// After it has been made.
void LogCreation(FileEvent event, int folder, const char* path);
// For what is no path.
void LogText(FileEvent event, const char* text);
void LogLoadedLibraries();

bool HasWritten(const char* plain_path);

// Turns the path of an old copy into that of this process's own copy of it, which it may change.
// `makes_one` is for the first time. False where there is none.
bool ToPrivateCopy(PathBuffer& path, bool makes_one);

}  // namespace peakgate
