#pragma once

#include <string>
#include <vector>

#include "diagnosis/facts.h"

// Questions about modules that several rules ask.
namespace peakgate {

// Its file name.
std::string NameOf(const ModuleFacts& module);

// The module whose BLAS the program's calls reach. Null when there is none.
const ModuleFacts* BlasInUse(const ProgramFacts& program);

// By all its code under test, whatever a trace says.
bool IsUnoptimized(const ModuleFacts& module);

// Whether a trace shows that too little time goes there to explain anything.
bool IsCold(const ModuleFacts& module, const ProgramFacts& program);

// The widest that the CPU has; kNone unless it is an x86-64.
VectorIsa WidestIsa(const Machine& machine);

}  // namespace peakgate
