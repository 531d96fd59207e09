#pragma once

#include <string>
#include <string_view>

// What a kernel's symbol says about it.
namespace peakgate {

// With its parameters, and without what differs from build to build: "Gemm<128>(float*, int)".
std::string SignatureOf(const std::string& symbol);

// The rest take a signature, or a name that was made of one.
std::string_view WithoutParameters(std::string_view signature);
// A compiler numbers the lambdas of a function in their order.
std::string WithoutLambdaNumbers(std::string_view name);
// The same for "Gemm<128, true>" and "Gemm<64, false>".
std::string WithoutTuning(std::string_view name);
// "Gemm" for "blas::Gemm<128>", since a library's next version may move it.
std::string_view BareName(std::string_view name);
// "<128>(float*, int)"; empty for a C function.
std::string_view AfterBareName(std::string_view signature);

}  // namespace peakgate
