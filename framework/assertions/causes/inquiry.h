#pragma once

#include <initializer_list>
#include <memory>
#include <string_view>

#include "measurement/description.h"
#include "replay/protocol.h"

// The search for the causes of an assertion that did not hold.
namespace peakgate {

struct Assertion;
struct Evidence;
struct GpuFacts;
struct Result;

// What is gathered while the assertion runs. Null until OpenInquiry.
using Inquiry = std::shared_ptr<Evidence>;

// Notes the workloads, which must outlive FindCauses, and the machine's counters.
void OpenInquiry(Assertion& assertion, std::initializer_list<const Description*> workloads);

// Adds the findings that bear on the result. It leaves the verdict alone and throws nothing.
void FindCauses(Assertion& assertion);

// For a test that failed an ordinary check: what keeps its GPUs from running its code.
void FindDeviceCauses(Result& result, const GpuFacts& gpus);

// In a worker: serves one of the workloads if FindCauses asked for it, and otherwise returns.
void ServeForInquiry(const Assignment& assignment, std::string_view assertion, int line,
                     std::initializer_list<const Description*> workloads);

}  // namespace peakgate
