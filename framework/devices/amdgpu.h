#pragma once

#include <optional>
#include <string>

#include "devices/gpu_facts.h"
#include "system/files.h"

// AMD's kernel driver, through sysfs. `root` is "/" but for tests.
namespace peakgate {

GpuAttributes AmdgpuAttributes(const fs::path& root, const std::string& pci_address);
// All but the links.
GpuState AmdgpuState(const fs::path& root, const std::string& pci_address);
// As ROCR_VISIBLE_DEVICES spells it: "GPU-4b2c1a9f8d3e6f7a". Empty where the card has none.
std::string AmdgpuUuid(const fs::path& root, const std::string& pci_address);

// Empty when the driver is not loaded.
std::string AmdgpuVersion(const fs::path& root);
// Why this process cannot compute through the driver.
std::optional<GpuFault> AmdgpuFault(const fs::path& root);

}  // namespace peakgate
