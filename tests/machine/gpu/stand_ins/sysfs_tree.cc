#include "machine/gpu/stand_ins/sysfs_tree.h"

#include <fmt/format.h>

#include <array>
#include <fstream>

#include "machine/gpu/datasheet.h"

namespace peakgate {
namespace {

template <typename Value>
void PutLine(const fs::path& file, const Value& value) {
  fs::create_directories(file.parent_path());
  std::ofstream(file) << fmt::format("{}\n", value);
}

void PutLink(const fs::path& port, const std::string& which, const PcieLink& link) {
  constexpr std::array kSpeeds = {"Unknown",       "2.5 GT/s PCIe",  "5.0 GT/s PCIe",
                                  "8.0 GT/s PCIe", "16.0 GT/s PCIe", "32.0 GT/s PCIe",
                                  "64.0 GT/s PCIe"};
  PutLine(port / (which + "_link_speed"), kSpeeds.at(link.generation));
  PutLine(port / (which + "_link_width"), link.width);
}

void PutPort(const fs::path& port, const char* vendor, const char* kind, const PcieLink& current,
             const PcieLink& most) {
  PutLine(port / "vendor", vendor);
  PutLine(port / "class", kind);
  PutLink(port, "current", current);
  PutLink(port, "max", most);
}

// Returns the GPU's own folder.
fs::path PutPciDevices(const fs::path& root, const GpuAttributes& gpu, const GpuState& state,
                       int number) {
  constexpr const char* kBridge = "0x060400";
  const bool is_amd = gpu.vendor == Vendor::kAmd;
  fs::path port = fmt::format("devices/pci0000:00/0000:00:{:02x}.0", number + 1);
  PutPort(root / "sys" / port, "0x8086", kBridge, state.link, state.slot_max_link);
  if (is_amd) {
    const char* vendor = gpu.architecture == "gfx900" ? "0x1022" : "0x1002";
    port /= "0000:01:00.0";
    PutPort(root / "sys" / port, vendor, kBridge, state.link, state.card_max_link);
    port /= "0000:02:00.0";
    PutPort(root / "sys" / port, vendor, kBridge, {4, 16}, {4, 16});
  }
  port /= gpu.pci_address;
  PutPort(root / "sys" / port, is_amd ? "0x1002" : "0x10de", "0x030000",
          is_amd ? PcieLink{4, 16} : state.link, is_amd ? PcieLink{4, 16} : state.card_max_link);
  fs::create_directories(root / "sys/bus/pci/devices");
  fs::create_symlink("../../.." / port, root / "sys/bus/pci/devices" / gpu.pci_address);
  return root / "sys" / port;
}

void PutClockLevels(const fs::path& file, std::optional<double> current,
                    std::optional<double> most) {
  if (!current || !most) return;
  PutLine(file, *current < *most ? fmt::format("0: {:.0f}Mhz *\n1: {:.0f}Mhz ", *current, *most)
                                 : fmt::format("0: 167Mhz \n1: {:.0f}Mhz *", *most));
}

void PutAmdgpuFiles(const fs::path& card, const GpuAttributes& gpu, const GpuState& state) {
  PutLine(card / "product_name", gpu.name);
  PutLine(card / "mem_info_vram_total", gpu.memory_bytes * state.partitions);
  if (state.partitions == 8) PutLine(card / "current_compute_partition", "CPX");
  PutLine(card / "mem_info_vram_used", state.memory_used_bytes.value_or(0));
  PutLine(card / "power_dpm_force_performance_level", state.performance_level);
  PutClockLevels(card / "pp_dpm_sclk", state.clock_mhz, state.max_clock_mhz);
  PutClockLevels(card / "pp_dpm_mclk", state.memory_clock_mhz, state.max_memory_clock_mhz);
  const fs::path hwmon = card / "hwmon/hwmon2";
  const auto microwatts = [](std::optional<double> watts) {
    return static_cast<std::int64_t>(watts.value_or(0) * 1e6);
  };
  const std::int64_t cap = microwatts(state.power_limit_watts);
  PutLine(hwmon / "power1_cap", cap);
  PutLine(hwmon / "power1_cap_default", microwatts(state.default_power_limit_watts));
  PutLine(hwmon / "power1_average", state.throttles.contains(Throttle::kPowerCap) ? cap : cap / 2);
  PutLine(hwmon / "temp1_crit", 85000);
  PutLine(hwmon / "temp1_input", state.throttles.contains(Throttle::kThermal) ? 85000 : 45000);
}

// Above 0 for a card's further partitions, which are not on the bus.
int FunctionOf(const GpuAttributes& gpu) { return gpu.pci_address.back() - '0'; }

void PutKfdNode(const fs::path& root, const GpuAttributes& gpu, const GpuState& state, int number) {
  const fs::path kfd = root / "sys/class/kfd/kfd";
  const fs::path node = kfd / "topology/nodes" / std::to_string(number + 1);
  const int target = std::stoi(gpu.architecture.substr(3), nullptr, 16);
  const int major = std::stoi(fmt::format("{:x}", target >> 8));
  const int simds = major >= 10 ? 2 : 4;
  PutLine(kfd / "topology/nodes/0/properties", "cpu_cores_count 16\nsimd_count 0\nlocation_id 0");
  PutLine(node / "gpu_id", 4000 + number);
  PutLine(node / "properties",
          fmt::format("cpu_cores_count 0\nsimd_count {}\nsimd_per_cu {}\ngfx_target_version {}\n"
                      "location_id {}\ndomain 0\nmax_engine_clk_fcompute {:.0f}\n"
                      "drm_render_minor {}\n"
                      "unique_id 11964983762810164421",
                      UnitsOf(gpu) * simds, simds,
                      major * 10000 + (target >> 4 & 15) * 100 + (target & 15),
                      std::stoi(gpu.pci_address.substr(5, 2), nullptr, 16) << 8 | FunctionOf(gpu),
                      gpu.clock_mhz, 128 + number));
  PutLine(root / fmt::format("dev/dri/renderD{}", 128 + number), "");
  PutLine(node / "mem_banks/0/properties", fmt::format("heap_type 1\nwidth {}\nmem_clk_max {:.0f}",
                                                       gpu.memory_bus_bits, gpu.memory_clock_mhz));
  fs::create_directories(kfd / "proc");
  for (const GpuProcess& process : state.processes.value_or(std::vector<GpuProcess>())) {
    PutLine(kfd / fmt::format("proc/{}/vram_{}", process.pid, 4000 + number),
            process.memory_bytes.value_or(0));
  }
}

}  // namespace

void WriteSysfsTree(const fs::path& root, const GpuFacts& facts, bool under_load) {
  PutLine(root / "proc/sys/kernel/osrelease", "6.1.0-18-amd64");
  for (const GpuStack& stack : facts.stacks) {
    if (stack.driver_version.empty()) continue;
    const bool is_amd = stack.vendor == Vendor::kAmd;
    PutLine(root / "sys/module" / (is_amd ? "amdgpu" : "nvidia") / "version", stack.driver_version);
    if (is_amd) PutLine(root / "dev/kfd", "");
  }
  int number = 0;
  for (const GpuDevice& device : facts.devices) {
    const GpuState& state = under_load && device.under_load ? *device.under_load : device.before;
    if (FunctionOf(device.attributes) > 0) {
      PutKfdNode(root, device.attributes, state, number++);
      continue;
    }
    const fs::path card = PutPciDevices(root, device.attributes, state, number);
    if (device.attributes.vendor == Vendor::kAmd && fs::exists(root / "dev/kfd")) {
      PutAmdgpuFiles(card, device.attributes, state);
      PutKfdNode(root, device.attributes, state, number);
      if (device.before.utilization) {
        const fs::path busy = root.parent_path() / fmt::format("busy{}", number);
        PutLine(busy, fmt::format("{:3.0f}", *device.before.utilization * 100));
        fs::create_symlink(busy, card / "gpu_busy_percent");
      }
    }
    ++number;
  }
}

}  // namespace peakgate
