#pragma once

#include "core/settings/suite.h"
#include "core/system/process.h"
#include "sides/tree/checkout.h"

namespace peakgate {

// Gives an old commit today's client, whichever peakgate it pins and however it gets it.

// Before the commit is configured, for find_package and FetchContent. It writes into `entry`.
void OfferTodaysClient(const Suite& today, const Checkout& user, const Checkout& old,
                       const fs::path& entry, Command& configure);

// Afterwards, for a copy that it added in another way. True if it must be configured again.
bool ReplaceOwnClient(const Suite& today, const Checkout& old);

}  // namespace peakgate
