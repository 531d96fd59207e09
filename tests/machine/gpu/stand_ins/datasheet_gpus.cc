#include "machine/gpu/stand_ins/datasheet_gpus.h"

#include "core/system/error.h"

namespace peakgate {
namespace {

GpuDevice HealthyGpu(const DatasheetEntry& entry) {
  constexpr std::uint64_t kMebibyte = 1 << 20;
  const bool is_amd = entry.architecture[0] == 'g';
  const PcieLink link{entry.pcie_generation, 16};
  GpuDevice device{.attributes = {.vendor = is_amd ? Vendor::kAmd : Vendor::kNvidia,
                                  .name = entry.name,
                                  .architecture = entry.architecture,
                                  .pci_address = "0000:3b:00.0",
                                  .multiprocessors = entry.multiprocessors,
                                  .clock_mhz = entry.clock_mhz,
                                  .memory_clock_mhz = entry.memory_clock_mhz,
                                  .memory_bus_bits = entry.memory_bus_bits,
                                  .memory_bytes = kMebibyte * 1024 * entry.memory_gib,
                                  .l2_bytes = static_cast<std::uint64_t>(entry.l2_mib * kMebibyte)},
                   .before = {.utilization = 0,
                              .memory_used_bytes = is_amd ? 10 * kMebibyte : 0,
                              .processes = std::vector<GpuProcess>(),
                              .clock_mhz = 300,
                              .max_clock_mhz = entry.clock_mhz,
                              .memory_clock_mhz = 405,
                              .max_memory_clock_mhz = entry.memory_clock_mhz,
                              .performance_level = is_amd ? "auto" : "",
                              .power_limit_watts = entry.watts,
                              .default_power_limit_watts = entry.watts,
                              .link = {1, 16},
                              .max_link = link,
                              .card_max_link = link,
                              .slot_max_link = link}};
  if (!is_amd) {
    device.before.compute_mode = ComputeMode::kDefault;
    device.before.memory_reserved_bytes = 256 * kMebibyte;
  }
  GpuState& loaded = device.under_load.emplace(device.before);
  loaded.utilization = 0.99;
  loaded.clock_mhz = entry.clock_mhz;
  loaded.memory_clock_mhz = entry.memory_clock_mhz;
  loaded.link = link;
  return device;
}

}  // namespace

const std::vector<DatasheetEntry>& DatasheetEntries() {
  static const std::vector<DatasheetEntry> kEntries = {
      // clang-format off
      {"Tesla P100 SXM2", "sm_60", 56, 1480, 715, 4096, 10600, 5300, 0, 732, 1480, 0, 16, 4, 3, 300},
      {"GeForce GTX 1060 6GB", "sm_61", 10, 1785, 4004, 192, 4375, 136.7, 0, 192.2, 1708, 0, 6, 1.5, 3, 120},
      {"Tesla V100 SXM2", "sm_70", 80, 1530, 877, 4096, 15670, 7800, 125000, 900, 1530, 1530, 16, 6, 3, 300},
      {"Tesla T4", "sm_75", 40, 1590, 5001, 256, 8140, 254, 65130, 320, 1590, 1590, 15, 4, 3, 70},
      {"A100 SXM 80GB", "sm_80", 108, 1410, 1593, 5120, 19500, 9700, 312000, 2039, 1410, 1410, 80, 40, 4, 400},
      {"GeForce RTX 3090", "sm_86", 82, 1695, 9751, 384, 35580, 556, 71000, 936, 1695, 1695, 24, 6, 4, 350},
      {"L4", "sm_89", 58, 2040, 6251, 192, 30290, 473, 121000, 300, 2040, 2040, 23, 48, 4, 72},
      {"GeForce RTX 4090", "sm_89", 128, 2520, 10501, 384, 82580, 1290, 165200, 1008, 2520, 2520, 24, 72, 4, 450},
      {"H100 SXM", "sm_90", 132, 1980, 2619, 5120, 67000, 34000, 989000, 3350, 1980, 1830, 80, 50, 5, 700},
      {"H200 SXM", "sm_90", 132, 1980, 3201, 6016, 67000, 34000, 989000, 4800, 1980, 1830, 140, 50, 5, 700},
      {"Radeon RX Vega 56", "gfx900", 56, 1590, 800, 2048, 10540, 659, 0, 409.6, 1471, 0, 8, 4, 3, 165},
      {"Radeon RX Vega 64", "gfx900", 64, 1630, 945, 2048, 12660, 792, 0, 484, 1546, 0, 8, 4, 3, 220},
      {"Instinct MI50", "gfx906", 60, 1725, 1000, 4096, 13250, 6600, 0, 1024, 1725, 0, 32, 4, 4, 300},
      {"Instinct MI100", "gfx908", 120, 1502, 1200, 4096, 23100, 11500, 184600, 1228, 1502, 1502, 32, 8, 4, 290},
      {"Instinct MI250X (one GCD)", "gfx90a", 110, 1700, 1600, 4096, 23950, 23950, 191500, 1638, 1700, 1700, 64, 8, 4, 500},
      {"Instinct MI300X", "gfx942", 304, 2100, 1300, 8192, 163400, 81700, 1307400, 5300, 2100, 2100, 192, 4, 5, 750},
      {"Radeon RX 6900 XT", "gfx1030", 40, 2660, 1000, 256, 23040, 1440, 0, 512, 2250, 0, 16, 4, 4, 255},
      {"Radeon RX 7900 XTX", "gfx1100", 48, 2482, 1250, 384, 61440, 960, 122800, 960, 2500, 2500, 24, 6, 4, 327},
      // clang-format on
  };
  return kEntries;
}

GpuDevice DatasheetGpu(std::string_view name) {
  for (const DatasheetEntry& entry : DatasheetEntries()) {
    if (std::string_view(entry.name).starts_with(name)) return HealthyGpu(entry);
  }
  throw Error("there is no datasheet of {}", name);
}

GpuFacts HostWith(std::vector<GpuDevice> devices) {
  GpuFacts facts{.devices = std::move(devices)};
  int bus = 0x3b;
  for (GpuDevice& device : facts.devices) {
    device.attributes.pci_address = fmt::format("0000:{:02x}:00.0", std::exchange(bus, bus + 0x10));
    const Vendor vendor = device.attributes.vendor;
    if (facts.StackOf(vendor) != nullptr) continue;
    facts.stacks.push_back(vendor == Vendor::kAmd ? GpuStack{vendor, "6.7.0"}
                                                  : GpuStack{vendor, "580.65.06", "13.0"});
  }
  return facts;
}

}  // namespace peakgate
