// Prints how many CPUs the main thread has, and how many peakgate counts, once OpenMP has bound it.

#include <cstdio>

#include "base/affinity.h"
#include "machine/cpu/facts.h"
#include "peakgate/machine.h"

int main() {
  std::size_t own = 0;
#pragma omp parallel num_threads(2)
#pragma omp master
  own = peakgate::ThreadAffinity().size();
  std::printf("thread %zu, machine %d", own, peakgate::HostMachine().usable_cores);
}
