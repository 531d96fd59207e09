#include "diagnosis/binaries/blas_kernel.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <memory>

#include "core/system/text.h"
#include "elf/loader.h"

namespace peakgate {
namespace {

std::string KernelThrough(void* library) {
  // Builds with 64-bit integers, and those in Python's packages, rename their symbols.
  for (const char* name : {"openblas_get_corename", "openblas_get_corename64_",
                           "scipy_openblas_get_corename", "scipy_openblas_get_corename64_"}) {
    void* function = library == nullptr ? nullptr : ::dlsym(library, name);
    if (function != nullptr) return Printable(reinterpret_cast<char* (*)()>(function)());
  }
  return "";
}

[[noreturn]] void TellKernelAndExit(const fs::path& library, const Variables& variables, int to) {
  ::alarm(1);
  if (const int nowhere = ::open("/dev/null", O_WRONLY); nowhere >= 0) {
    ::dup2(nowhere, STDERR_FILENO);
  }
  ::setenv("OPENBLAS_NUM_THREADS", "1", 1);
  ::unsetenv("OPENBLAS_CORETYPE");
  if (const auto forced = variables.find("OPENBLAS_CORETYPE"); forced != variables.end()) {
    ::setenv("OPENBLAS_CORETYPE", forced->second.c_str(), 1);
  }
  // In a namespace of its own, or an OpenBLAS that the parent has loaded would answer for it.
  WriteAll(to, KernelThrough(::dlmopen(LM_ID_NEWLM, library.c_str(), RTLD_LAZY)));
  ::_exit(0);
}

bool IsTheSystemsOwn(const fs::path& file) {
  struct stat status {};
  return IsInSystemFolder(file) && ::stat(file.c_str(), &status) == 0 && status.st_uid == 0 &&
         (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

}  // namespace

std::string KernelOfOpenBlas(const fs::path& library, const Variables& variables) {
  const Descriptor answer = MakeMemoryFile();
  const pid_t child = ::fork();
  if (child == 0) TellKernelAndExit(library, variables, answer.get());
  if (child > 0) TEMP_FAILURE_RETRY(::waitpid(child, nullptr, 0));
  return ReadMemoryFile(answer);
}

bool IsSafeToLoad(const fs::path& library) {
  if (!IsTheSystemsOwn(library)) return false;
  // The child inherits this process's search path. What is preloaded here is running already.
  Variables variables = CurrentVariables();
  variables.erase("LD_PRELOAD");
  const LinkedLibraries needed = FindLinkedLibraries(library, variables);
  return needed.missing.empty() &&
         std::all_of(needed.found.begin(), needed.found.end(), IsTheSystemsOwn);
}

}  // namespace peakgate
