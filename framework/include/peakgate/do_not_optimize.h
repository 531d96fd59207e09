#pragma once

#include <type_traits>

namespace peakgate {

// The compiler must compute `value`, and must assume that all memory is read and written here.
template <typename T>
inline __attribute__((always_inline)) void DoNotOptimize(const T& value) {
  if constexpr (std::is_scalar_v<T> && sizeof(T) <= sizeof(void*)) {
    asm volatile("" : : "r"(value) : "memory");
  } else {
    asm volatile("" : : "r"(__builtin_addressof(value)) : "memory");
  }
}

// For a variable, the compiler must also forget its value: an input stays unknown.
template <typename T, typename = std::enable_if_t<!std::is_const_v<T> && !std::is_function_v<T>>>
inline __attribute__((always_inline)) void DoNotOptimize(T& value) {
  if constexpr (std::is_scalar_v<T> && sizeof(T) <= sizeof(void*)) {
    asm volatile("" : "+r"(value) : : "memory");
  } else {
    asm volatile("" : : "r"(__builtin_addressof(value)) : "memory");
  }
}

}  // namespace peakgate
