#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "core/system/files.h"

namespace peakgate {

// The cache's own small files: sorted lines of `key<TAB>value`. JSON would not do, because a path
// need not be UTF-8.
using Fields = std::map<std::string, std::string>;

std::string FormatFields(const Fields& fields);
Fields ParseFields(std::string_view text);

// With a checksum: a missing, cut or altered file reads as nothing.
void WriteFields(const fs::path& file, const Fields& fields);
std::optional<Fields> ReadFields(const fs::path& file);

// Empty when the key is absent.
std::string FieldOf(const Fields& fields, const std::string& key);
// The fields whose keys start with the prefix, without it.
Fields FieldsUnder(const Fields& fields, const std::string& prefix);

}  // namespace peakgate
