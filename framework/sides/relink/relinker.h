#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "sides/cache/cache_layout.h"
#include "sides/relink/link_command.h"
#include "store/project/project.h"

namespace peakgate {

// Links a program or shared library again, in the cache, with its code in other places. It puts
// padding between the objects, which needs no option. Each member throws Error, with a clause.
class Relinker {
 public:
  // `symbol` is a function of `file`, which each layout places; `address` tells it from others of
  // that name. It moves by multiples of `step`.
  Relinker(const Project& project, const fs::path& file, const Variables& secrets,
           std::string symbol, std::uint64_t address, std::uint64_t step);

  // The number decides where that function and the other code lie. With the same number, that
  // function starts at the same place within a page in any file.
  fs::path Layout(std::size_t number);

 private:
  struct Padding {
    std::size_t before = 0;  // a word of the command
    std::uint64_t bytes = 0;
    const char* section = ".text";
  };

  fs::path Link(const std::vector<Padding>& paddings, const char* option);
  void FindInputs();
  void FindFunction(std::uint64_t near);
  bool TakeOutItsObject(std::uint64_t near);
  bool TakeOptimisedObjects();

  fs::path file_;
  std::string symbol_;
  std::uint64_t step_;
  LinkCommand link_;
  std::vector<Padding> inputs_;  // an empty one before each
  fs::path entry_;
  std::shared_ptr<FileLock> in_use_;
  Padding placing_;            // the last one before the function
  std::uint64_t address_ = 0;  // of the function, with no padding
};

}  // namespace peakgate
