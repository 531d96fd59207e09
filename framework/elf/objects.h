#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/system/files.h"

namespace peakgate {

// The bytes of the object that defines a function: `input` itself, or one of its members if it is a
// static library. In them, the code up to that function asks for no more than `alignment`. Nothing
// where no object has its machine code, as under link-time optimisation.
std::optional<std::string> MovableObjectWith(const fs::path& input, std::string_view function,
                                             std::uint64_t alignment);

// Whether a compiler has left the object's code for link-time optimisation to make.
bool AwaitsOptimisation(const fs::path& object);

}  // namespace peakgate
