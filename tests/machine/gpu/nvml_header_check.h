// Holds peakgate's copy of NVML's structs and constants to the real header. To compile this is the
// test; scripts/check-toolkits does that.

#include <nvml.h>

#include <cstddef>

#include "machine/gpu/nvml_abi.h"

namespace peakgate {

#define PEAKGATE_SAME_MEMBER(Own, own, Real, real)                                           \
  static_assert(sizeof(Own) == sizeof(Real) && offsetof(Own, own) == offsetof(Real, real) && \
                sizeof(Own::own) == sizeof(Real::real))

PEAKGATE_SAME_MEMBER(NvmlPciInfo, address, nvmlPciInfo_t, busId);
PEAKGATE_SAME_MEMBER(NvmlMemory, total, nvmlMemory_t, total);
PEAKGATE_SAME_MEMBER(NvmlMemory, free, nvmlMemory_t, free);
PEAKGATE_SAME_MEMBER(NvmlMemory, used, nvmlMemory_t, used);
PEAKGATE_SAME_MEMBER(NvmlMemory2, version, nvmlMemory_v2_t, version);
PEAKGATE_SAME_MEMBER(NvmlMemory2, total, nvmlMemory_v2_t, total);
PEAKGATE_SAME_MEMBER(NvmlMemory2, reserved, nvmlMemory_v2_t, reserved);
PEAKGATE_SAME_MEMBER(NvmlMemory2, free, nvmlMemory_v2_t, free);
PEAKGATE_SAME_MEMBER(NvmlUtilization, gpu, nvmlUtilization_t, gpu);
PEAKGATE_SAME_MEMBER(NvmlProcess, pid, nvmlProcessInfo_v2_t, pid);
PEAKGATE_SAME_MEMBER(NvmlProcess, memory_bytes, nvmlProcessInfo_v2_t, usedGpuMemory);
PEAKGATE_SAME_MEMBER(NvmlProcess, memory_bytes, nvmlProcessInfo_t, usedGpuMemory);

static_assert(kNvmlMemory2Version == nvmlMemory_v2);
static_assert(kNvmlSuccess == NVML_SUCCESS);
static_assert(kNvmlNoPermission == NVML_ERROR_NO_PERMISSION);
static_assert(kNvmlInsufficientSize == NVML_ERROR_INSUFFICIENT_SIZE);
static_assert(kNvmlDriverNotLoaded == NVML_ERROR_DRIVER_NOT_LOADED);
static_assert(kNvmlFunctionNotFound == NVML_ERROR_FUNCTION_NOT_FOUND);
static_assert(kNvmlVersionMismatch == NVML_ERROR_LIB_RM_VERSION_MISMATCH);
static_assert(kNvmlSmClock == NVML_CLOCK_SM && kNvmlMemoryClock == NVML_CLOCK_MEM);
static_assert(kNvmlProhibited == NVML_COMPUTEMODE_PROHIBITED);
static_assert(kNvmlExclusiveProcess == NVML_COMPUTEMODE_EXCLUSIVE_PROCESS);
static_assert(kNvmlMostLinks == NVML_NVLINK_MAX_LINKS);
static_assert(kNvmlLinkToSwitch == NVML_NVLINK_DEVICE_TYPE_SWITCH);
static_assert(kNvmlClockSettings ==
              (nvmlClocksEventReasonApplicationsClocksSetting | nvmlClocksEventReasonSyncBoost |
               nvmlClocksEventReasonDisplayClockSetting));
static_assert(kNvmlPowerCap == nvmlClocksEventReasonSwPowerCap);
static_assert(kNvmlHardwareSlowdown == nvmlClocksThrottleReasonHwSlowdown);
static_assert(kNvmlThermal ==
              (nvmlClocksEventReasonSwThermalSlowdown | nvmlClocksThrottleReasonHwThermalSlowdown));
static_assert(kNvmlPowerBrake == nvmlClocksThrottleReasonHwPowerBrakeSlowdown);

}  // namespace peakgate
