#include "machine/gpu/datasheet.h"

#include <gmock/gmock.h>

#include "machine/gpu/gpu_fingerprint.h"
#include "machine/gpu/gpu_peaks.h"
#include "machine/gpu/stand_ins/datasheet_gpus.h"
#include "protocol/workload.h"

namespace peakgate {
namespace {

GpuAttributes AttributesNamed(std::string_view name) { return DatasheetGpu(name).attributes; }

double GflopsOf(const GpuAttributes& gpu, Precision precision, std::optional<Unit> unit) {
  return FlopsPeakOf(gpu, {}, precision, unit).per_second / 1e9;
}

// Where the runtime reports another clock than the datasheet assumes, that alone is the difference.
TEST(Datasheet, ComputedPeaksMatchEveryDatasheetWithinThreePercent) {
  ASSERT_EQ(DatasheetEntries().size(), 18U);
  for (const DatasheetEntry& entry : DatasheetEntries()) {
    SCOPED_TRACE(entry.name);
    const GpuAttributes gpu = AttributesNamed(entry.name);
    const double clocks = entry.clock_mhz / entry.datasheet_clock_mhz;
    EXPECT_NEAR(GflopsOf(gpu, Precision::kFp32, Unit::kVector) / clocks / entry.fp32_gflops, 1,
                0.03);
    EXPECT_NEAR(GflopsOf(gpu, Precision::kFp64, Unit::kVector) / clocks / entry.fp64_gflops, 1,
                0.03);
    EXPECT_NEAR(DatasheetMemoryRate(gpu).value_or(0) / 1e9 / entry.memory_gb_per_s, 1, 0.03);
    const double tensor = GflopsOf(gpu, Precision::kFp16, Unit::kMatrix);
    if (entry.tensor_fp16_gflops == 0) {
      EXPECT_EQ(tensor, 0);
    } else {
      const double tensor_clocks = entry.clock_mhz / entry.datasheet_tensor_clock_mhz;
      EXPECT_NEAR(tensor / tensor_clocks / entry.tensor_fp16_gflops, 1, 0.03);
    }
  }
}

struct PublishedBoard {
  const char* name;
  const char* architecture;
  int multiprocessors;
  double datasheet_clock_mhz;
  // Dense, in tera-operations a second, with sums in fp32; 0 where none is published.
  double fp32, fp16, tf32, fp8, int8;
};

TEST(Datasheet, NarrowPrecisionsAndNewerChipsMatchTheirPublishedRates) {
  const std::vector<PublishedBoard> boards = {
      {"Tesla T4", "sm_75", 40, 1590, 0, 0, 0, 0, 130},
      {"NVIDIA A100", "sm_80", 108, 1410, 0, 0, 156, 0, 624},
      {"NVIDIA RTX A6000", "sm_86", 84, 1800, 0, 0, 77.4, 0, 309.7},
      {"Orin", "sm_87", 16, 1300, 5.3, 0, 0, 0, 85},
      {"NVIDIA L40", "sm_89", 142, 2490, 0, 0, 90.5, 362, 362},
      {"NVIDIA L40S", "sm_89", 142, 2520, 0, 0, 183, 733, 733},
      {"NVIDIA GeForce RTX 4090", "sm_89", 128, 2520, 0, 0, 82.6, 330.3, 660.6},
      {"NVIDIA H100", "sm_90", 132, 1830, 0, 0, 494.5, 1979, 1979},
      {"NVIDIA B200", "sm_100", 148, 1835, 0, 2250, 1125, 4500, 4500},
      {"NVIDIA GB300", "sm_103", 152, 2070, 80, 2500, 1250, 5000, 0},
      {"NVIDIA Thor", "sm_110", 20, 1570, 8.064, 258, 0, 517, 0},
      {"NVIDIA RTX PRO 6000", "sm_120", 188, 2617, 0, 503.8, 0, 1007.6, 1007.6},
      {"NVIDIA GB10", "sm_121", 48, 2418, 29.7, 0, 0, 0, 0},
      {"Instinct MI250 (one GCD)", "gfx90a", 104, 1700, 0, 0, 0, 0, 181},
      {"Instinct MI300X", "gfx942", 304, 2100, 0, 0, 653.7, 2614.9, 2614.9},
      {"Instinct MI355X", "gfx950", 256, 2400, 157.3, 2500, 0, 5000, 5000},
      {"Radeon RX 7900 XTX", "gfx1100", 48, 2498, 0, 0, 0, 0, 123},
      {"Radeon RX 7800 XT", "gfx1101", 30, 2430, 37.3, 74.6, 0, 0, 0},
      {"Radeon RX 7600", "gfx1102", 16, 2655, 21.75, 43.5, 0, 0, 0},
      {"Radeon RX 9070 XT", "gfx1201", 32, 2970, 48.7, 194.6, 0, 389, 389}};
  for (const PublishedBoard& board : boards) {
    const GpuAttributes gpu{.vendor = board.architecture[0] == 'g' ? Vendor::kAmd : Vendor::kNvidia,
                            .name = board.name,
                            .architecture = board.architecture,
                            .multiprocessors = board.multiprocessors,
                            .clock_mhz = board.datasheet_clock_mhz};
    for (const auto& [precision, published] : {std::pair{Precision::kFp32, board.fp32},
                                               {Precision::kFp16, board.fp16},
                                               {Precision::kTf32, board.tf32},
                                               {Precision::kFp8, board.fp8},
                                               {Precision::kInt8, board.int8}}) {
      if (published == 0) continue;
      EXPECT_NEAR(GflopsOf(gpu, precision, {}) / 1e3 / published, 1, 0.035)
          << board.name << " " << NameOf(precision);
    }
  }
  EXPECT_EQ(GflopsOf(AttributesNamed("Tesla T4"), Precision::kTf32, {}), 0);
  EXPECT_EQ(GflopsOf(AttributesNamed("A100"), Precision::kFp8, {}), 0);
}

TEST(Datasheet, NewerRadeonsMemoryIsAsPublished) {
  const auto rate = [](const char* architecture, double mhz, int bits) {
    return DatasheetMemoryRate({.vendor = Vendor::kAmd,
                                .architecture = architecture,
                                .memory_clock_mhz = mhz,
                                .memory_bus_bits = bits})
        .value_or(0);
  };
  EXPECT_NEAR(rate("gfx1101", 1218, 256), 624e9, 6e9);
  EXPECT_NEAR(rate("gfx1102", 1125, 128), 288e9, 3e9);
  EXPECT_NEAR(rate("gfx1200", 1258, 128), 320e9, 3e9);
  EXPECT_NEAR(rate("gfx1201", 1258, 256), 640e9, 6e9);
  EXPECT_EQ(rate("gfx1151", 800, 512), 256e9) << "what it reports is not its memory's";
}

TEST(Datasheet, SharedMemoryIsHeldToItsPublishedRateAndHasNoPcieLink) {
  GpuDevice spark{
      .attributes = {.architecture = "sm_121", .memory_clock_mhz = 8533, .memory_bus_bits = 256}};
  spark.before.max_link = {1, 1};
  EXPECT_EQ(BandwidthPeakOf(spark, {}, Level::kMemory).per_second, 273e9);
  EXPECT_EQ(BandwidthPeakOf(spark, {}, Level::kHostLink).per_second, 273e9 / 2);
  spark.attributes.architecture = "sm_87";
  EXPECT_EQ(BandwidthPeakOf(spark, {}, Level::kMemory).per_second, 0);
}

TEST(Datasheet, DefaultUnitIsTheFasterOneThatTheGpuHas) {
  EXPECT_NEAR(GflopsOf(AttributesNamed("A100"), Precision::kFp64, {}), 19500, 100);
  EXPECT_NEAR(GflopsOf(AttributesNamed("A100"), Precision::kFp32, {}), 19500, 100);
  EXPECT_NEAR(GflopsOf(AttributesNamed("Instinct MI100"), Precision::kFp32, {}), 46100, 100);
  EXPECT_NEAR(GflopsOf(AttributesNamed("Instinct MI100"), Precision::kBf16, {}), 92300, 100);
  EXPECT_NEAR(GflopsOf(AttributesNamed("H100"), Precision::kBf16, {}), 1070500, 1000);
  EXPECT_EQ(GflopsOf(AttributesNamed("Tesla T4"), Precision::kBf16, {}), 0);
}

TEST(Datasheet, TuringWithoutTensorCoresHasNoTensorPeak) {
  GpuAttributes gpu = AttributesNamed("Tesla T4");
  gpu.name = "NVIDIA GeForce GTX 1660 Ti";
  EXPECT_EQ(GflopsOf(gpu, Precision::kFp16, {}), 0);
}

TEST(Datasheet, NothingIsGuessed) {
  GpuAttributes future = AttributesNamed("H100");
  future.architecture = "sm_200";
  EXPECT_EQ(GflopsOf(future, Precision::kFp64, {}), 0);
  GpuAttributes radeon = AttributesNamed("Radeon RX 7900");
  radeon.memory_bus_bits = 0;
  EXPECT_FALSE(DatasheetMemoryRate(radeon));
  radeon.memory_bus_bits = 256;
  radeon.architecture = "gfx1900";
  EXPECT_FALSE(DatasheetMemoryRate(radeon));
  EXPECT_FALSE(LinkRate({}));
  EXPECT_FALSE(LinkRate({7, 16}));
}

TEST(Datasheet, LinksCarryWhatIsLeftAfterLineEncoding) {
  EXPECT_NEAR(LinkRate({2, 8}).value(), 4e9, 1e7);
  EXPECT_NEAR(LinkRate({3, 16}).value(), 15.75e9, 1e7);
  EXPECT_NEAR(LinkRate({4, 16}).value(), 31.5e9, 1e7);
  EXPECT_NEAR(LinkRate({5, 16}).value(), 63.0e9, 2e7);
}

TEST(Datasheet, LastMatchingSpecOutranksTheDatasheet) {
  const std::vector<GpuSpec> specs = {{"sm_75", {{"fp32_gflops", 1}, {"host_link_gb_per_s", 5}}},
                                      {"*T4", {{"fp32_gflops", 2}}},
                                      {"sm_80", {{"fp32_gflops", 3}}}};
  const GpuAttributes gpu = AttributesNamed("Tesla T4");
  EXPECT_EQ(FlopsPeakOf(gpu, specs, Precision::kFp32, {}).per_second, 2);
  EXPECT_EQ(BandwidthPeakOf(DatasheetGpu("Tesla T4"), specs, Level::kHostLinkBothWays).per_second,
            10);
  EXPECT_NEAR(BandwidthPeakOf({.attributes = gpu}, specs, Level::kMemory).per_second, 320e9, 1e9);
}

TEST(GpuFingerprint, FollowsArchitectureUnitsAndMemoryAlone) {
  const Fingerprint host{.id = "epyc-2c-8g-01234567", .cpu = "EPYC"};
  const GpuAttributes vega = AttributesNamed("Radeon RX Vega 56");
  const Fingerprint print = WithGpus(host, {vega});
  EXPECT_EQ(print.gpu, "gfx900, 56 units, 8 GiB");
  EXPECT_THAT(print.id, testing::MatchesRegex("epyc-2c-8g-gfx900-56u-8g-[0-9a-f]{8}"));

  GpuAttributes same = vega;
  same.name = "Radeon RX Vega 64";
  same.clock_mhz = 1200;
  same.pci_address = "0000:01:00.0";
  same.memory_bytes -= 200 << 20;
  EXPECT_EQ(WithGpus(host, {same}), print);

  EXPECT_NE(WithGpus(host, {AttributesNamed("Radeon RX Vega 64")}).id, print.id);
  EXPECT_NE(WithGpus(host, {AttributesNamed("H100")}).id,
            WithGpus(host, {AttributesNamed("H200")}).id);
  EXPECT_EQ(WithGpus(host, {vega, same}).gpu, "2 x gfx900, 56 units, 8 GiB");
  EXPECT_EQ(WithGpus(host, {}), host);
}

}  // namespace
}  // namespace peakgate
