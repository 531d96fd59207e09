// The peak, speed-up and busy assertions, through the real back ends.

#include "machine/gpu/on_stand_ins.h"

namespace peakgate {
namespace {

TEST_F(OnHip, SickVega56FailsAgainstItsAttributesWhateverItsNameSays) {
  GpuDevice vega = DatasheetGpu("Radeon RX Vega 56");
  vega.attributes.name = "Radeon RX Vega 64";
  vega.attributes.features = "xnack-";
  const StandInHost host(vega);
  EXPECT_TRUE(Says(host.RunFixture("Gpu.Copy"), "pass: *85% of peak"));

  host.card().copy_rate = 72.65e9;
  const FixtureRun run = host.RunFixture("Gpu.Copy");
  EXPECT_TRUE(Says(run, "fail: Gpu.Copy reaches 17.7% of peak"));
  EXPECT_DOUBLE_EQ(ByName(run.result().figures).at("peak_bytes_per_second"), 409.6e9);
  EXPECT_NEAR(ByName(run.result().figures).at("bytes_per_second"), 72.65e9, 0.05e9);
  EXPECT_THAT(run.result().fingerprint, testing::HasSubstr("-gfx900-56u-8g-"));
}

TEST_F(OnHip, Vega56PassesOnItsThirdGenerationLink) {
  const StandInHost host(DatasheetGpu("Radeon RX Vega 56"));
  host.card().to_device_rate = 9.30e9;
  host.card().to_host_rate = 8.89e9;
  EXPECT_TRUE(Says(host.RunFixture("Gpu.ToDevice"), "pass: *59% of peak*PCIe 3.0 x16"));
  EXPECT_TRUE(Says(host.RunFixture("Gpu.ToHost"), "pass: *56.4% of peak"));
  EXPECT_TRUE(Says(host.RunFixture("Gpu.BothWays"), "pass: *56*% of peak*wall time*31.5 GB/s"));
}

TEST_F(OnCuda, LinkThatIdlesAtFirstGenerationIsHealthy) {
  GpuDevice a100 = DatasheetGpu("A100");
  const FixtureRun run = StandInHost(a100).RunFixture("Gpu.ToDevice");
  EXPECT_TRUE(Says(run, "pass: *85% of peak*PCIe 4.0 x16"));
  EXPECT_EQ(run.kept.at(0).devices.at(0).before.link.generation, 1);
  EXPECT_EQ(run.kept.at(0).devices.at(0).under_load.value().link.generation, 4);
  EXPECT_TRUE(run.result().findings.empty());

  a100.under_load->link = {1, 16};
  EXPECT_TRUE(Says(StandInHost(a100).RunFixture("Gpu.ToDevice"), "fail: *10.8% of peak"));
}

TEST_F(OnCuda, Gtx1060ThatWaitsForItsHostIsNotBusy) {
  GpuDevice gtx = DatasheetGpu("GeForce GTX 1060");
  gtx.under_load->utilization.reset();
  const StandInHost host(gtx);
  const FixtureRun run = host.RunFixture(
      "Gpu.Busy", {{"FIXTURE_KERNEL_SECONDS", "0.006"}, {"FIXTURE_HOST_SECONDS", "0.094"}});
  EXPECT_TRUE(Says(run, "fail: Gpu.Busy keeps its GPU busy for *; 50% is required"));
  EXPECT_NEAR(ByName(run.result().figures).at("share"), 0.06, 0.011);
  EXPECT_GT(run.kept.at(0).host.value().usable_cores, 0);
  EXPECT_TRUE(Says(host.RunFixture("Gpu.Busy", {{"FIXTURE_KERNEL_SECONDS", "0.02"}}), "pass"));
}

TEST_F(OnHip, BusyShareComesFromSysfs) {
  GpuDevice card = DatasheetGpu("Radeon RX 6900");
  EXPECT_TRUE(Says(StandInHost(card).RunFixture("Gpu.Busy"), "pass: *99% of the time"));
  card.under_load->utilization = 0.06;
  EXPECT_TRUE(Says(StandInHost(card).RunFixture("Gpu.Busy"), "fail: *6% of the time"));
}

TEST_F(OnCuda, BusyShareIsNotJudgedWhereItCannotBeTold) {
  GpuDevice card = DatasheetGpu("A100");
  card.before.utilization = 0.9;
  EXPECT_TRUE(Says(StandInHost(card).RunFixture("Gpu.Busy"), "inconclusive: *other processes"));
  card.before.mig = true;
  EXPECT_TRUE(Says(StandInHost(card).RunFixture("Gpu.Busy"), "skipped: *under MIG"));
}

TEST_F(OnCuda, ScalingFromTwoGpusToFourIsJudgedPerSample) {
  const StandInHost host(DatasheetGpu("Tesla V100"), 4);
  EXPECT_TRUE(Says(host.RunFixture("Gpus.Scaling", {{"FIXTURE_FACTOR", "1.7"}}),
                   "pass: *speed-up of 1.76 per item*4 GPUs*2 GPUs"));
  EXPECT_TRUE(Says(host.RunFixture("Gpus.Scaling", {{"FIXTURE_FACTOR", "1.9"}}),
                   "fail: *speed-up of 1.76 per item"));
}

TEST_F(OnCuda, ComputePeaksAndRooflinesAreTheDatasheets) {
  const StandInHost host(DatasheetGpu("Tesla T4"));
  EXPECT_TRUE(Says(host.RunFixture("Gpu.Gemm"), "pass: *73.6% of peak*40 units at 1590 MHz"));
  EXPECT_TRUE(Says(host.RunFixture("Gpu.HalfGemm"), "pass: *76.7% of peak*fp16 matrix"));
  EXPECT_TRUE(
      Says(host.RunFixture("Gpu.Gemm", {{"FIXTURE_FLOPS", "2e10"}}), "fail: *which is impossible"));
  EXPECT_TRUE(Says(host.RunFixture("Gpu.Roofline"), "pass: *73.6% of its roofline"));
  EXPECT_TRUE(Says(host.RunFixture("Gpu.Roofline", {{"FIXTURE_TRAFFIC", "2.88e8"}}),
                   "pass: *89.9% of its roofline*device memory"));
  EXPECT_TRUE(Says(host.RunFixture("Gpu.Roofline", {{"FIXTURE_FLOPS", "1"}}),
                   "fail: *fit the GPU's cache*ColdCache()"));
  EXPECT_TRUE(Says(
      host.RunFixture("Gpu.Gemm", {}, R"({"rules": [{"hardware": "*T4", "flops_share": 0.9}]})"),
      "fail: *90% is required"));
  EXPECT_EQ(host.RunFixture("Gpu.KnowsItself").code, 0);
}

TEST_F(OnCuda, GeForceMaySumInHalfPrecisionAtTwiceItsPeak) {
  const StandInHost host(DatasheetGpu("GeForce RTX 3090"));
  EXPECT_TRUE(Says(host.RunFixture("Gpu.HalfGemm", {{"FIXTURE_FLOPS", "130e9"}}), "pass: *182.5%"));
  EXPECT_TRUE(Says(host.RunFixture("Gpu.HalfGemm", {{"FIXTURE_FLOPS", "200e9"}}),
                   "fail: *which is impossible"));
}

TEST_F(OnCuda, UnknownArchitectureAsksForASpecAndTakesOne) {
  GpuDevice future = DatasheetGpu("H100");
  future.attributes.architecture = "sm_200";
  const StandInHost host(future);
  EXPECT_TRUE(Says(host.RunFixture("Gpu.Gemm"),
                   R"(fail: *peakgate.json: "gpus": [{"match": "sm_200", "fp32_gflops")"));
  EXPECT_TRUE(Says(
      host.RunFixture("Gpu.Gemm", {}, R"({"gpus": [{"match": "sm_200", "fp32_gflops": 10000}]})"),
      "pass: *59.9% of peak*the spec in peakgate.json"));
}

TEST_F(OnCuda, PeersAreHeldToPcieUnlessASpecKnowsBetter) {
  const StandInHost host(DatasheetGpu("A100"), 2);
  host.card().peer_rate = 100e9;
  EXPECT_TRUE(Says(host.RunFixture("Gpu.Peer"), "pass: *317.3% of peak*peer_link_gb_per_s"));
  EXPECT_TRUE(Says(host.RunFixture("Gpu.Peer", {}, R"({"gpus": [{"peer_link_gb_per_s": 300}]})"),
                   "fail: *33.3% of peak"));
}

TEST_F(OnCuda, PeersOnNvlinkAreHeldToItEvenWhenOneHasLostIt) {
  GpuDevice a100 = DatasheetGpu("A100");
  a100.before.nvlinks = 12;
  a100.before.nvlink_ends.assign(12, kNvlinkSwitch);
  const StandInHost host(a100, 2);
  host.card().peer_rate = 270e9;
  EXPECT_TRUE(Says(host.RunFixture("Gpu.Peer"), "pass: *90% of peak*12 NVLinks"));
  host.card().peer_rate = 25e9;
  host.card().nvlink_ends = {};
  EXPECT_TRUE(
      Says(host.RunFixture("Gpu.Peer"), "fail: *8.3% of peak*0 of its 12 NVLinks*nvlink-down"));
}

TEST_F(OnCuda, Tf32HasItsOwnPeakAndAnImpossibleRateOfFloatsPointsToIt) {
  const StandInHost host(DatasheetGpu("A100"));
  const Variables figures = {{"FIXTURE_FLOPS", "120e9"}};
  EXPECT_TRUE(Says(host.RunFixture("Gpu.Gemm", figures),
                   "fail: *which is impossible*Flops<peakgate::Tf32>"));
  EXPECT_TRUE(Says(host.RunFixture("Gpu.Tf32Gemm", figures), "pass: *76.9% of peak*tf32 matrix"));
}

TEST_F(OnCuda, SamplesTakenWhileThrottledAreReported) {
  GpuDevice card = DatasheetGpu("Tesla T4");
  EXPECT_EQ(ByName(StandInHost(card).RunFixture("Gpu.Time").result().figures).at("throttled_share"),
            0);
  card.under_load->clock_mhz = 585;
  card.under_load->throttles = {Throttle::kThermal};
  const StandInHost host(card);
  const FixtureRun run = host.RunFixture("Gpu.Time");
  EXPECT_TRUE(
      Says(run, "pass: *samples were taken while GPU 0 was throttled (thermal, 585 of 1590"));
  EXPECT_EQ(ByName(run.result().figures).at("throttled_share"), 1);
  const FixtureRun measured = host.RunFixture("Gpu.Measure", {{"FIXTURE_THROTTLED", "1"}});
  EXPECT_EQ(measured.code, 0) << measured.text;
}

}  // namespace
}  // namespace peakgate
