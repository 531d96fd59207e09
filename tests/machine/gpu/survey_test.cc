#include "machine/gpu/survey.h"

#include <gmock/gmock.h>

#include "machine/gpu/gpu_peaks.h"
#include "machine/gpu/load_watch.h"
#include "machine/gpu/pci.h"
#include "machine/gpu/recording.h"
#include "machine/gpu/stand_ins/stand_in_host.h"
#include "machine/gpu/vendor_traits.h"
#include "machine/gpu/visibility.h"
#include "support/error_text.h"

namespace peakgate {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// With something to report in every fact.
GpuDevice TroubledGpu(std::string_view name) {
  GpuDevice device = DatasheetGpu(name);
  device.under_load.reset();
  GpuState& state = device.before;
  state.utilization = 0.37;
  state.memory_used_bytes = 318 << 20;
  state.processes = {{.pid = 4321, .memory_bytes = 300 << 20}};
  state.throttles = {Throttle::kPowerCap, Throttle::kThermal};
  state.link = {1, 4};
  state.max_link = state.slot_max_link = {3, 8};
  return device;
}

Json StateAsJson(const GpuDevice& device) {
  return GpuFactsToJson({.devices = {device}})["devices"][0]["before"];
}

TEST(Survey, ReadsEveryFactOfBothVendorsByPciAddress) {
  GpuFacts given = HostWith({TroubledGpu("A100"), DatasheetGpu("L4"),
                             TroubledGpu("Instinct MI250X"), DatasheetGpu("Radeon RX 7900")});
  given.devices[0].before.compute_mode = ComputeMode::kExclusiveProcess;
  given.devices[0].before.nvlinks = 12;
  given.devices[0].before.nvlink_ends = {"0000:4b:00.0", kNvlinkSwitch};
  given.devices[0].before.processes->push_back({.pid = 99, .graphics = true});
  const StandInHost host(given);
  const GpuFacts seen = SurveyGpus(host.sources());

  ASSERT_EQ(seen.devices.size(), 4U);
  for (std::size_t i = 0; i < 4; ++i) {
    const GpuAttributes& gpu = given.devices[i].attributes;
    SCOPED_TRACE(gpu.name);
    EXPECT_EQ(StateAsJson(seen.devices[i]), StateAsJson(given.devices[i]));
    EXPECT_EQ(Describe(seen.devices[i].attributes), Describe(gpu));
    EXPECT_EQ(seen.devices[i].attributes.memory_bytes, gpu.memory_bytes);
    EXPECT_EQ(seen.devices[i].attributes.memory_bus_bits, gpu.memory_bus_bits);
    EXPECT_EQ(host.card(static_cast<int>(i)).contexts_made, 0);
  }
  EXPECT_EQ(seen.devices[2].attributes.multiprocessors, 110);
  EXPECT_EQ(seen.devices[3].attributes.multiprocessors, 48);
  EXPECT_EQ(DescribeDriver(seen), "NVIDIA 580.65.06, amdgpu 6.7.0");
  EXPECT_EQ(seen.StackOf(Vendor::kNvidia)->driver_api_version, "13.0");
  EXPECT_FALSE(seen.fault);
}

TEST(Survey, OldDriverGivesWhatItHasAndLongListsAreWhole) {
  GpuDevice device = TroubledGpu("Tesla V100");
  for (int pid = 1; pid < 200; ++pid) device.before.processes->push_back({.pid = pid});
  const StandInHost host(device);
  host.simulation().old_nvml = true;
  const GpuState state = SurveyGpus(host.sources()).devices.at(0).before;
  EXPECT_EQ(state.memory_used_bytes, (318 + 256) << 20);
  EXPECT_FALSE(state.memory_reserved_bytes);
  EXPECT_EQ(state.throttles, device.before.throttles);
  EXPECT_EQ(state.processes.value().size(), 200U);
}

TEST(Survey, HostWithoutGpusHasNothingToReport) {
  const TemporaryFolder empty;
  const GpuFacts facts = SurveyGpus({empty.path(), empty.path() / "libnvidia-ml.so.1", {}});
  EXPECT_TRUE(facts.devices.empty() && facts.stacks.empty() && !facts.fault);
}

TEST(Survey, SaysWhyNoGpuCanBeUsed) {
  const auto fault_of = [](const StandInHost& host) {
    return SurveyGpus(host.sources()).fault.value_or(GpuFault()).kind;
  };
  for (const char* name : {"Tesla T4", "Instinct MI100"}) {
    GpuFacts facts = HostWith({DatasheetGpu(name)});
    facts.visibility = {{"CUDA_VISIBLE_DEVICES", "-1"}};
    EXPECT_EQ(fault_of(StandInHost(facts)), GpuFault::Kind::kHidden) << name;
    facts.stacks.clear();
    EXPECT_EQ(fault_of(StandInHost(facts)), GpuFault::Kind::kNoDriver) << name;
  }
  const StandInHost upgraded(DatasheetGpu("Tesla T4"));
  upgraded.simulation().nvml_error = 18;
  EXPECT_EQ(fault_of(upgraded), GpuFault::Kind::kDriverMismatch);
}

TEST(Survey, TakesSysfsAsKernelsSpellItAndPassesOverNonsense) {
  const StandInHost host(DatasheetGpu("Radeon RX Vega 56"));
  const fs::path card = fs::canonical(PciFolder(host.root(), "0000:3b:00.0"));
  const fs::path board = card.parent_path().parent_path();
  WriteFileAtomically(card / "pp_dpm_sclk", "S: 19Mhz *\n0: 500Mhz \n1: 2482MHz \n");
  WriteFileAtomically(card / "pp_dpm_mclk", "\xff garbage\n:\n");
  WriteFileAtomically(card / "mem_info_vram_used", "-1e99\n");
  WriteFileAtomically(card / "power_dpm_force_performance_level", "low\n");
  WriteFileAtomically(board / "current_link_speed", "8 GT/s\n");
  // A virtual machine's slot, which claims less than the link has.
  WriteFileAtomically(board.parent_path() / "max_link_width", "1\n");
  fs::remove(host.root() / "sys/module/amdgpu/version");

  const GpuFacts facts = SurveyGpus(host.sources());
  const GpuState& state = facts.devices.at(0).before;
  EXPECT_EQ(state.clock_mhz, 19);
  EXPECT_EQ(state.max_clock_mhz, 2482);
  EXPECT_FALSE(state.memory_clock_mhz || state.memory_used_bytes);
  EXPECT_THAT(state.throttles, ElementsAre(Throttle::kClockSetting));
  EXPECT_EQ(Describe(state.link), "PCIe 3.0 x16");
  EXPECT_EQ(Describe(state.max_link), "PCIe 3.0 x16");
  EXPECT_EQ(DescribeDriver(facts), "amdgpu Linux 6.1.0-18-amd64");
}

TEST(Survey, VegasLinkIsTheOneToItsSlotAndAChipsetIsNoPartOfACard) {
  const StandInHost host(TroubledGpu("Radeon RX Vega 56"));
  const auto link = [&] { return Describe(SurveyGpus(host.sources()).devices.at(0).before.link); };
  const fs::path board =
      fs::canonical(PciFolder(host.root(), "0000:3b:00.0")).parent_path().parent_path();
  WriteFileAtomically(board.parent_path() / "vendor", "0x1022\n");  // the slot of an AMD CPU
  EXPECT_EQ(link(), "PCIe 1.0 x4");
  EXPECT_EQ(Describe(SurveyGpus(host.sources()).devices.at(0).before.max_link), "PCIe 3.0 x8");
  WriteFileAtomically(board / "0000:02:01.0/vendor", "0x1022\n");
  EXPECT_EQ(link(), "PCIe 4.0 x16");
}

TEST(Survey, AmdCardsAreNumberedAsTheDriverOffersThem) {
  const StandInHost host(DatasheetGpu("Instinct MI250X"), 3);
  GpuSources sources = host.sources();
  const auto card_number = [&](const char* number) {
    sources.variables = {{"ROCR_VISIBLE_DEVICES", number}};
    std::string shown;
    for (const GpuDevice& device : SurveyGpus(sources).devices) {
      if (device.hidden_by.empty()) shown += device.attributes.pci_address;
    }
    return shown;
  };
  const fs::path nodes = host.root() / "sys/class/kfd/kfd/topology/nodes";
  fs::rename(nodes / "1", nodes / "10");
  EXPECT_EQ(card_number("0"), "0000:4b:00.0");
  EXPECT_EQ(card_number("2"), "0000:3b:00.0");
  fs::remove(nodes / "2/properties");  // as for a card of another job
  EXPECT_EQ(card_number("0"), "0000:5b:00.0");
}

TEST(Survey, EachPartitionOfAnMi300IsADeviceWithItsShareOfTheMemory) {
  GpuDevice part = DatasheetGpu("Instinct MI300X");
  part.attributes.multiprocessors = 38;
  part.attributes.memory_bytes /= 8;
  part.before.partitions = 8;
  GpuFacts given = HostWith(std::vector(8, part));
  for (int i = 0; i < 8; ++i)
    given.devices[i].attributes.pci_address = fmt::format("0000:27:00.{}", i);
  const GpuFacts seen = SurveyGpus(StandInHost(given).sources());
  ASSERT_EQ(seen.devices.size(), 8U);
  const GpuDevice& last = seen.devices.back();
  EXPECT_EQ(Describe(last.attributes), Describe(given.devices.back().attributes));
  EXPECT_EQ(last.attributes.memory_bytes, std::uint64_t{24} << 30);
  EXPECT_EQ(Describe(last.before.max_link), "PCIe 5.0 x16");
  EXPECT_NEAR(BandwidthPeakOf(last, {}, Level::kMemory).per_second, 5325e9 / 8, 1e9);
}

TEST(Visibility, ListsEndAtTheirFirstBadEntryAndAmdsApplyInTurn) {
  const std::vector<std::string> uuids = {"GPU-aa11", "GPU-bb22", "GPU-cc33"};
  const char* cuda = "CUDA_VISIBLE_DEVICES";
  const char* hip = "HIP_VISIBLE_DEVICES";
  const char* rocr = "ROCR_VISIBLE_DEVICES";
  EXPECT_THAT(HiddenBy(Vendor::kNvidia, uuids, {{cuda, "2,7,0"}}), ElementsAre(cuda, cuda, ""));
  EXPECT_THAT(HiddenBy(Vendor::kNvidia, uuids, {{cuda, "GPU-bb"}}), ElementsAre(cuda, "", cuda));
  EXPECT_THAT(HiddenBy(Vendor::kNvidia, uuids, {{hip, "0"}}), ElementsAre("", "", ""));
  EXPECT_THAT(HiddenBy(Vendor::kAmd, uuids, {{rocr, "1,2"}, {hip, "1"}, {cuda, "0"}}),
              ElementsAre(rocr, hip, ""));
  EXPECT_THAT(HiddenBy(Vendor::kAmd, uuids, {{"GPU_DEVICE_ORDINAL", "1"}}),
              ElementsAre("", "", ""));
}

TEST(LoadWatch, SummaryKeepsTheBestLinkAndLastingThrottles) {
  std::vector<GpuState> readings(8, DatasheetGpu("A100").under_load.value());
  readings[0].throttles = {Throttle::kThermal, Throttle::kPowerCap};
  readings[1].throttles = {Throttle::kPowerCap};
  readings[7].link = {1, 16};
  readings[7].clock_mhz = 210;
  const GpuState summary = SummarizeLoad(readings);
  EXPECT_EQ(Describe(summary.link), "PCIe 4.0 x16");
  EXPECT_EQ(summary.clock_mhz, 1410);
  EXPECT_THAT(summary.throttles, ElementsAre(Throttle::kPowerCap));
  EXPECT_FALSE(IsThrottled(summary)) << "its clocks are at their highest";
  EXPECT_TRUE(IsThrottled(readings[0]));
}

TEST(GpuRecording, ReadsBackWhatWasWritten) {
  GpuFacts facts = HostWith({TroubledGpu("H100"), DatasheetGpu("Instinct MI300X")});
  facts.visibility = {{"CUDA_VISIBLE_DEVICES", ""}};
  facts.fault = {GpuFault::Kind::kHeld, Vendor::kNvidia, 46, "", "held"};
  facts.host = {1.5, 23.5, 24};
  const TemporaryFolder folder;
  WriteGpuRecording(folder.path() / "gpus.json", facts);
  const GpuFacts read = ReadGpuRecording(folder.path() / "gpus.json");
  EXPECT_EQ(GpuFactsToJson(read), GpuFactsToJson(facts));
  EXPECT_EQ(read.devices.at(1).attributes.memory_bytes, std::uint64_t{192} << 30);
  EXPECT_EQ(read.fault.value().kind, GpuFault::Kind::kHeld);
}

TEST(VendorTraits, EachVendorFindsItsOwnAndHasEveryFunction) {
  for (const VendorTraits* traits : AllVendors()) {
    EXPECT_EQ(&TraitsOf(traits->vendor), traits);
    EXPECT_EQ(NameOf(traits->vendor), traits->name);
    EXPECT_TRUE(traits->edge_of_board && traits->open_driver && traits->access_fault &&
                traits->architecture_under && traits->fit_of);
    const VendorAdvice& advice = traits->advice;
    EXPECT_TRUE(advice.compile_for && advice.watch_clocks && advice.restore_power_limit &&
                advice.raise_clocks);
  }
  EXPECT_EQ(NameOf(static_cast<Vendor>(AllVendors().size())), "") << "a vendor has no traits";
}

TEST(VendorTraits, OnlyRocmHeedsAWellFormedArchitectureOverride) {
  const auto under = [](Vendor vendor, const char* version) {
    return TraitsOf(vendor).architecture_under({.vendor = vendor, .architecture = "own"},
                                               {{"HSA_OVERRIDE_GFX_VERSION", version}});
  };
  EXPECT_EQ(under(Vendor::kAmd, "9.0.10"), "gfx90a");
  EXPECT_EQ(under(Vendor::kAmd, "10.3"), "own");
  EXPECT_EQ(under(Vendor::kNvidia, "9.0.10"), "own");
}

TEST(GpuRecording, NamesWhatIsWrongWithIt) {
  const auto error_of = [](const char* text) {
    return ErrorTextOf([&] { GpuFactsFromJson(Json::parse(text), "gpus.json"); });
  };
  EXPECT_THAT(error_of("[]"), HasSubstr("gpus.json is []; it must be an object"));
  EXPECT_THAT(error_of("{}"), HasSubstr("/format"));
  EXPECT_THAT(error_of(R"({"format": 3})"), HasSubstr("upgrade peakgate"));
  EXPECT_THAT(error_of(R"({"format": 1, "device": []})"), HasSubstr("/device is an unknown key"));
  EXPECT_THAT(error_of(R"({"format": 1, "stacks": [{"vendor": "Intel"}]})"),
              HasSubstr("/stacks/0/vendor is \"Intel\"; it must be one of NVIDIA, AMD"));
  EXPECT_THAT(error_of(R"({"format": 1, "devices": [{"index": 1e10}]})"),
              HasSubstr("whole number"));
}

TEST(GpuRecording, AddsWhatTestsSawToASurvey) {
  GpuFacts seen = HostWith({DatasheetGpu("L4"), DatasheetGpu("L4")});
  const StandInHost host(seen);
  seen.devices.erase(seen.devices.begin());
  seen.stacks[0].runtime_version = "12.4";
  const TemporaryFolder build;
  KeepGpuFacts(build.path(), seen);
  const GpuFacts facts = RecordGpus(build.path(), host.sources());
  ASSERT_EQ(facts.devices.size(), 2U);
  EXPECT_FALSE(facts.devices[0].under_load);
  EXPECT_TRUE(facts.devices[1].under_load);
  EXPECT_EQ(facts.stacks.at(0).runtime_version, "12.4");
}

}  // namespace
}  // namespace peakgate
