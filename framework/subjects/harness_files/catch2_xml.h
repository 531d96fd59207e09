#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

// The elements of Catch2's XML report that tell of benchmarks and failures.
namespace peakgate::harness_files {

struct XmlElement {
  std::string tag;
  std::map<std::string, std::string> attributes;
  std::string text;
  std::vector<XmlElement> children;
  int line = 0;

  std::string Attribute(const std::string& key) const;  // empty where it is missing
  const XmlElement* Child(std::string_view child_tag) const;
};

bool HasCatch2Report(std::string_view text);

// The report is often not well formed: what a test prints with printf lands in it, even inside a
// tag, and a failure leaves elements open. This reads what comes of that. The attributes that
// Catch2 adds to <BenchmarkResults> after the warm-up may stand in a child, <Plan>.
XmlElement ParseCatch2Xml(std::string_view bytes, const std::string& name);

}  // namespace peakgate::harness_files
