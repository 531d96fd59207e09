#include "sides/cache/fields.h"

#include "core/system/content_hash.h"
#include "core/system/text.h"

namespace peakgate {
namespace {

std::string EscapeField(const std::string& text) {
  return ReplaceAll(ReplaceAll(ReplaceAll(text, "%", "%25"), "\t", "%09"), "\n", "%0A");
}

std::string UnescapeField(const std::string& text) {
  return ReplaceAll(ReplaceAll(ReplaceAll(text, "%0A", "\n"), "%09", "\t"), "%25", "%");
}

}  // namespace

std::string FormatFields(const Fields& fields) {
  std::string text;
  for (const auto& [key, value] : fields) {
    text.append(EscapeField(key)).append("\t").append(EscapeField(value)).append("\n");
  }
  return text;
}

Fields ParseFields(std::string_view text) {
  Fields fields;
  for (const std::string& line : Split(text, '\n')) {
    const std::size_t tab = line.find('\t');
    if (tab == std::string::npos) continue;
    fields[UnescapeField(line.substr(0, tab))] = UnescapeField(line.substr(tab + 1));
  }
  return fields;
}

void WriteFields(const fs::path& file, const Fields& fields) {
  const std::string body = FormatFields(fields);
  WriteFileAtomically(file, HashText(body) + "\n" + body);
}

std::optional<Fields> ReadFields(const fs::path& file) {
  const std::string text = TryReadFile(file).value_or("");
  const std::size_t end = text.find('\n');
  if (end == std::string::npos) return std::nullopt;
  const std::string_view body = std::string_view(text).substr(end + 1);
  if (HashText(body) != text.substr(0, end)) return std::nullopt;
  return ParseFields(body);
}

std::string FieldOf(const Fields& fields, const std::string& key) {
  const auto found = fields.find(key);
  return found == fields.end() ? "" : found->second;
}

Fields FieldsUnder(const Fields& fields, const std::string& prefix) {
  Fields under;
  for (const auto& [key, value] : fields) {
    if (key.starts_with(prefix)) under[key.substr(prefix.size())] = value;
  }
  return under;
}

}  // namespace peakgate
