#pragma once

// Lines of protocol 1. Recorded binaries speak it for good, so these never change.
namespace peakgate {

inline constexpr const char* kAssignmentLine =
    R"({"call_the_rest":true,"count_cores":false,"heap_offset":48,"key":"Blas.Dgemm",)"
    R"("long_calls":true,"protocol":1,"socket":4})";
inline constexpr const char* kReadyLine =
    R"({"bytes":64.0,"caller_only":true,"cold_cache":true,"cores":2,"cost_seconds":0.002,)"
    R"("does_nothing":false,"flops":128.0,"items":8.0,"linked":["/lib/a.so"],"load":1.5,)"
    R"("opened":["/lib/b.so"],"percentile":0.99,"precision":"fp32","protocol":1,)"
    R"("seconds":0.001,"type":"ready"})";
inline constexpr const char* kOrderLine = R"({"calls":5,"cpu":3,"lead_in":7,"repeats":2})";
inline constexpr const char* kSamplesLine = R"({"seconds":[0.25,2e-09],"type":"samples"})";
inline constexpr const char* kAbsentLine = R"({"failed":false,"text":"lacks it","type":"absent"})";
inline constexpr const char* kThrewLine = R"({"text":"a fit","type":"threw"})";

}  // namespace peakgate
