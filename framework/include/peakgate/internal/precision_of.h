#pragma once

#include <optional>
#include <string_view>
#include <type_traits>

#include "peakgate/machine.h"

namespace peakgate {

// For Flops<T>, where no vendor's type is at hand.
struct Fp16;
struct Bf16;
struct Tf32;  // floats that tensor cores round to 19 bits
struct Fp8;
struct Int8;

namespace internal {

// By name, since the vendors' types cannot be declared ahead: some are typedefs in host code.
template <typename T>
constexpr bool IsNamed(const char* name) {
  std::string_view signature = __PRETTY_FUNCTION__;  // "... [with T = __half]"
  signature.remove_prefix(signature.rfind('=') + 1);
  signature.remove_prefix(signature.find_first_not_of(' '));
  signature.remove_suffix(1);
  return signature == name;
}

template <typename T>
constexpr std::optional<Precision> PrecisionOf() {
  if (std::is_same_v<T, float>) return Precision::kFp32;
  if (std::is_same_v<T, double>) return Precision::kFp64;
  if (std::is_same_v<T, Fp16> || IsNamed<T>("__half") || IsNamed<T>("_Float16") ||
      IsNamed<T>("__fp16")) {
    return Precision::kFp16;
  }
  if (std::is_same_v<T, Bf16> || IsNamed<T>("__nv_bfloat16") || IsNamed<T>("hip_bfloat16") ||
      IsNamed<T>("__hip_bfloat16") || IsNamed<T>("__bf16")) {
    return Precision::kBf16;
  }
  if (std::is_same_v<T, Tf32>) return Precision::kTf32;
  if (std::is_same_v<T, Fp8> || IsNamed<T>("__nv_fp8_e4m3") || IsNamed<T>("__nv_fp8_e5m2")) {
    return Precision::kFp8;
  }
  if (std::is_same_v<T, Int8> || std::is_same_v<T, signed char> ||
      std::is_same_v<T, unsigned char>) {
    return Precision::kInt8;
  }
  return std::nullopt;
}

}  // namespace internal
}  // namespace peakgate
