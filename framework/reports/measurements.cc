#include "reports/measurements.h"

#include <fmt/format.h>

#include <cmath>

#include "core/system/text.h"

namespace peakgate {
namespace {

// GoogleTest writes a property's name into its JSON report without escaping it.
std::string FigureNamePart(std::string text) {
  for (char& c : text) {
    const bool plain = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9');
    if (!plain && c != '-') c = '_';
  }
  return text;
}

}  // namespace

std::vector<NamedFigure> FigureNamer::Name(const Result& result) {
  if (result.assertion == kWholeTest) return {};
  std::string stem = FigureNamePart(ReplaceAll(result.assertion, "EXPECT_", ""));
  for (char& c : stem) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  if (!result.workload.empty()) stem += "." + FigureNamePart(result.workload);
  std::string prefix = stem;
  for (int use = 2; !prefixes_.insert(prefix).second; ++use) {
    prefix = fmt::format("{}-{}", stem, use);
  }
  std::vector<NamedFigure> figures = {{prefix + ".verdict", NameOf(result.verdict), false}};
  for (const auto& [name, value] : ByName(result.figures)) {
    if (!std::isfinite(value)) continue;
    figures.push_back(
        {fmt::format("{}.{}", prefix, FigureNamePart(name)), fmt::format("{:.6g}", value)});
  }
  return figures;
}

std::string FormatCtestMeasurements(const std::vector<Result>& results) {
  FigureNamer namer;
  std::string lines;
  for (const Result& result : results) {
    for (const NamedFigure& figure : namer.Name(result)) {
      lines += fmt::format("<CTestMeasurement type=\"{}\" name=\"{}\">{}</CTestMeasurement>\n",
                           figure.is_number ? "numeric/double" : "text/string", figure.name,
                           figure.value);
    }
  }
  return lines;
}

}  // namespace peakgate
