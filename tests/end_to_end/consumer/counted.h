#pragma once

#include <cstdint>

// Built with -DWORSE=1, most of these cost more.

void AllocateInEveryWay();       // 11 allocations, of 1,462 bytes
void AllocateInAnotherThread();  // the same, in a thread that is there already
void AllocateIfWorse();          // once in 16 calls
void HoldMemory();               // 4 MiB on the heap and 4 MiB mapped, or 5 MiB of each
void AllocateByOwnNames();       // 3 blocks of 1 MiB, through whichever allocators there are
void GrowMapping();              // each of these four holds 4 MiB at most
void TouchSparseMapping();
void CommitReservation();
void TrimMappings();
std::uint64_t Compute();   // 0.2% more instructions
std::uint64_t Memoised();  // a first call of ten times the length
void TrapUnderValgrind();
