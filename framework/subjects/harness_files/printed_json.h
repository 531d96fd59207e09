#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "core/system/json.h"

// JSON as harnesses print it: amid other output, and with NaN and infinities, which become null.
namespace peakgate::harness_files {

using JsonKeys = std::initializer_list<std::string_view>;

// Whether each of them stands as a key somewhere. The JSON may be damaged.
bool HasJsonKeys(std::string_view text, JsonKeys keys);

// Whether the text opens an object whose first key is one of them. It may be cut off after that.
bool StartsWithKey(std::string_view text, JsonKeys keys);

// The whole text if it is one object, else each object that starts with one of `first_keys`.
std::vector<Json> FindJsonReports(std::string_view text, JsonKeys first_keys,
                                  const std::string& name);

// Throws Error unless there is exactly one.
Json FindJsonReport(std::string_view text, JsonKeys first_keys, const std::string& name);

}  // namespace peakgate::harness_files
