#pragma once

#include "sides/tree/checkout.h"

namespace peakgate {

// Whether the file holds a path into the checkout that a program could open. A run path, the name
// of a source file and that of peakgate's tool do not count.
bool NamesFolderOf(const Checkout& checkout, const fs::path& file);

}  // namespace peakgate
