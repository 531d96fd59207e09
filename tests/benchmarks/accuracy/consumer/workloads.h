#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace accuracy {

using Work = std::function<std::uint64_t()>;

std::vector<std::string> WorkNames();
// Does the set-up and returns one call's work.
Work MakeWork(const std::string& name);

struct Sizes {
  int work_percent;
  int chase_bytes;
  int threads;
};

Sizes EditedSizes();
Work MakeChain();

}  // namespace accuracy
