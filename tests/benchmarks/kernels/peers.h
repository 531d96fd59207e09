#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "cpu/kernels.h"

// BLIS and oneDNN, on one thread. They are loaded by name, so LD_LIBRARY_PATH picks their builds.
namespace peakgate {

struct PeerCall {
  std::string name;
  std::function<void()> call;
};

// Each has a call for each library that is there, and that has the kernel.
std::vector<PeerCall> PeersOfGemm(kernels::GemmShape shape, const float* a, const float* b,
                                  float* c);
// A must not be negative, and below 128, since oneDNN's is unsigned and its sums may saturate.
std::vector<PeerCall> PeersOfGemm(kernels::GemmShape shape, const std::int8_t* a,
                                  const std::int8_t* b, std::int32_t* c);
std::vector<PeerCall> PeersOfSoftmax(std::size_t rows, std::size_t columns, float* a, float* out);

// "BLIS 2.0, oneDNN is missing"
std::string DescribePeers();

}  // namespace peakgate
