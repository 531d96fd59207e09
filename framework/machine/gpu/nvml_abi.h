#pragma once

#include <array>
#include <cstdint>

// The parts of nvml.h that are used, since neither the driver nor every toolkit installs it.
// tests/machine/gpu/nvml_header_check.h holds them to the real one.
namespace peakgate {

inline constexpr int kNvmlSuccess = 0;
inline constexpr int kNvmlNoPermission = 4;
inline constexpr int kNvmlInsufficientSize = 7;
inline constexpr int kNvmlDriverNotLoaded = 9;
inline constexpr int kNvmlFunctionNotFound = 13;
inline constexpr int kNvmlVersionMismatch = 18;
inline constexpr unsigned kNvmlSmClock = 1;
inline constexpr unsigned kNvmlMemoryClock = 2;
inline constexpr unsigned kNvmlProhibited = 2;
inline constexpr unsigned kNvmlExclusiveProcess = 3;
inline constexpr unsigned kNvmlMostLinks = 18;
inline constexpr unsigned kNvmlLinkToSwitch = 2;

// Reasons for which clocks are held down.
inline constexpr std::uint64_t kNvmlClockSettings = 0x2 | 0x10 | 0x100;
inline constexpr std::uint64_t kNvmlPowerCap = 0x4;
inline constexpr std::uint64_t kNvmlHardwareSlowdown = 0x8;
inline constexpr std::uint64_t kNvmlThermal = 0x20 | 0x40;
inline constexpr std::uint64_t kNvmlPowerBrake = 0x80;

struct NvmlPciInfo {
  std::array<char, 16> legacy_address;
  std::array<unsigned, 5> numbers;
  std::array<char, 32> address;
};

struct NvmlMemory {
  std::uint64_t total, free, used;
};

struct NvmlMemory2 {
  unsigned version;
  std::uint64_t total, reserved, free, used;
};

inline constexpr unsigned kNvmlMemory2Version = sizeof(NvmlMemory2) | (2U << 24U);

struct NvmlUtilization {
  unsigned gpu, memory;
};

struct NvmlProcess {
  unsigned pid;
  std::uint64_t memory_bytes;  // all ones where unknown
  unsigned gpu_instance, compute_instance;
};

}  // namespace peakgate
