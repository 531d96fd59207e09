#include "reports/roofline.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/system/text.h"
#include "reports/escapes.h"
#include "reports/html_parts.h"

namespace peakgate::reports {
namespace {

// Zero for what no logarithmic axis can show.
double Drawable(Figure value) { return value > 1e-6 && value < 1e24 ? *value : 0; }

double RateOf(const Result& result, const WorkFigures& work) {
  if (const double rate = Drawable(work.per_second); rate > 0) return rate;
  const double seconds = result.figures.seconds().value_or(0);
  return seconds > 0 ? Drawable(Drawable(work.per_call) / seconds) : 0;
}

bool HasRoof(const Result& result) {
  return Drawable(result.figures.flops.peak_per_second) > 0 ||
         Drawable(result.figures.bytes.peak_per_second) > 0;
}

double FactorToRoof(const Result& result) {
  double factor = 0;
  for (const WorkFigures& work : {result.figures.flops, result.figures.bytes}) {
    const double peak = Drawable(work.peak_per_second);
    const double rate = RateOf(result, work);
    if (peak > 0 && rate > 0 && (factor == 0 || peak / rate < factor)) factor = peak / rate;
  }
  return factor;
}

void RaiseRoof(std::map<std::string, double>& roofs, const std::string& kind, double peak) {
  if (peak == 0) return;
  double& roof = roofs[kind.empty() ? "peak" : kind];
  roof = std::max(roof, peak);
}

std::string ShareBar(const Kernel& kernel) {
  if (kernel.share == 0) return "";
  const double required = Drawable(kernel.result->figures.required_share);
  return fmt::format(
      R"(<svg class="{0}" height="14"><rect class="band" y="3" width="100%" height="8" rx="2"/>)"
      R"(<rect class="bar" y="3" width="{1:.1f}%" height="8" rx="2"/>)"
      R"(<line class="limit" x1="{2:.1f}%" x2="{2:.1f}%" y2="14"/></svg>)",
      kernel.verdict, 100 * std::min(kernel.share, 1.0), 100 * std::min(required, 1.0));
}

std::string KernelRow(const Kernel& kernel, std::size_t number) {
  const auto rate = [](double per_second, const char* unit) {
    return per_second > 0 ? FormatRate(per_second, unit) : "";
  };
  const Result& result = *kernel.result;
  const std::string roofs = result.compute_roof.empty() || result.bandwidth_roof.empty()
                                ? result.compute_roof + result.bandwidth_roof
                                : result.compute_roof + ", " + result.bandwidth_roof;
  return fmt::format(
      R"(<tr><td class="number"><b>{}</b></td>{}<td>{}</td><td class="number">{}</td>)"
      R"(<td class="number">{}</td><td>{}</td><td class="number">{}</td>)"
      "<td class=\"share\">{}</td></tr>\n",
      number, NameCell(result), Badge(kernel.verdict), rate(kernel.flops_per_second, "FLOP"),
      rate(kernel.bytes_per_second, "B"), EscapeXml(roofs),
      kernel.share > 0 ? FormatShare(kernel.share) : "", ShareBar(kernel));
}

std::string RooflineCard(const Roofline& roofline) {
  std::vector<std::string> rows;
  rows.reserve(roofline.kernels.size());
  for (const Kernel& kernel : roofline.kernels) rows.push_back(KernelRow(kernel, rows.size() + 1));
  return fmt::format(
      "<div class=\"card\"><h3>{} <span class=\"dim\">{}</span></h3>"
      "<div class=\"scroll\">{}</div>\n{}</div>\n",
      roofline.cores > 0 ? FormatCount(roofline.cores, "core") : "",
      EscapeXml(roofline.fingerprint), DrawRoofline(roofline),
      LongTable(R"(<th></th><th>Kernel</th><th>Verdict</th><th class="number">Compute</th>)"
                R"(<th class="number">Traffic</th><th>Roof</th><th class="number">Share</th>)"
                "<th>Against the required</th>",
                rows));
}

}  // namespace

std::vector<Roofline> RooflinesOf(const ReportInput& input) {
  std::set<std::string> placed;
  for (const Result& result : input.results) {
    if (HasRoof(result)) placed.insert(FullNameOf(result));
  }
  std::map<std::pair<std::string, int>, Roofline> groups;
  for (const Result& result : input.results) {
    const Kernel kernel{&result,
                        ShownVerdict(input, result),
                        RateOf(result, result.figures.flops),
                        RateOf(result, result.figures.bytes),
                        HasRoof(result) ? Drawable(result.figures.share.value) : 0,
                        FactorToRoof(result)};
    if (kernel.flops_per_second == 0 && kernel.bytes_per_second == 0) continue;
    if (!HasRoof(result) && !placed.insert(FullNameOf(result)).second) continue;
    const int cores = static_cast<int>(std::min(Drawable(result.figures.cores), 1e6));
    Roofline& roofline = groups[{result.fingerprint, cores}];
    roofline.fingerprint = result.fingerprint;
    roofline.cores = cores;
    RaiseRoof(roofline.compute_roofs, result.compute_roof,
              Drawable(result.figures.flops.peak_per_second));
    RaiseRoof(roofline.bandwidth_roofs, result.bandwidth_roof,
              Drawable(result.figures.bytes.peak_per_second));
    roofline.kernels.push_back(kernel);
  }
  std::vector<Roofline> rooflines;
  for (auto& [key, roofline] : groups) {
    std::stable_partition(roofline.kernels.begin(), roofline.kernels.end(),
                          [](const Kernel& one) { return one.result->verdict == Verdict::kFail; });
    rooflines.push_back(std::move(roofline));
  }
  return rooflines;
}

std::string RooflineSection(const ReportInput& input) {
  std::string cards;
  for (const Roofline& roofline : RooflinesOf(input)) cards += RooflineCard(roofline);
  if (cards.empty()) return "";
  return "<p class=\"dim\">Each kernel under the peaks of its hardware; a dotted line leads up to "
         "the peak that it was compared with. A kernel that declares only bytes, or only FLOPs, "
         "has no intensity and stands at the side.</p>\n" +
         cards;
}

}  // namespace peakgate::reports
