// Judges each GPU's memory and links, and the GPUs together. It is linked once for each vendor.

#include <peakgate/peakgate.h>

#include <algorithm>
#include <chrono>
#include <deque>
#include <vector>

#include "each_gpu.h"
#include "gpu_bench/problems.h"
#include "reference/checking.h"

namespace peakgate::kernels {
namespace {

using gpu::Direction;

// The runtime's own copy, so that the verdict does not depend on this project's kernels.
TEST(GpuMemory, Copy) {
  OnEachGpu([](const Bench& bench) {
    const StreamProblem copy(bench, StreamProblem::Kind::kVendorCopy);
    ASSERT_EQ(copy.Error(), 0) << NameOfGpu(bench.gpu());
    EXPECT_PEAK_BANDWIDTH(copy.Timed().Name(NameOfGpu(bench.gpu())), bench.floors().memory);
  });
}

// Long enough to hide the cost of starting a copy, on the fastest link.
std::size_t LinkNumbers(const Bench& bench) {
  return std::min<std::size_t>(bench.ArrayBytes(), 64 << 20) / sizeof(double);
}

// A copy between pinned host memory and a GPU, on a stream of its own.
class HostTransfer {
 public:
  HostTransfer(Gpu gpu, Direction direction)
      : bench_(gpu),
        to_device_(direction == Direction::kToDevice),
        numbers_(RandomArray<double>(LinkNumbers(bench_), 1)),
        host_(numbers_.size()),
        device_(to_device_ ? bench_.Unwritten<double>(numbers_.size()) : bench_.Upload(numbers_)) {
    for (std::size_t i = 0; i < host_.size(); ++i) host_.data()[i] = to_device_ ? numbers_[i] : 0;
  }

  const Bench& bench() const { return bench_; }
  double bytes() const { return static_cast<double>(host_.bytes()); }

  void Run() const {
    if (to_device_) {
      bench_.stream().Copy(Direction::kToDevice, host_.data(), device_.data(), host_.bytes());
    } else {
      bench_.stream().Copy(Direction::kToHost, device_.data(), host_.data(), host_.bytes());
    }
  }

  // Of what has arrived after Run().
  double Error() const {
    if (to_device_) return RelativeError(bench_.Download(device_).data(), numbers_);
    bench_.stream().Wait();
    return RelativeError(host_.data(), numbers_);
  }

 private:
  Bench bench_;
  bool to_device_;
  Array<double> numbers_;
  gpu::Buffer<double, gpu::Place::kPinnedHost> host_;
  gpu::Buffer<double> device_;
};

void OnEachHostLink(const std::function<void(const Bench&)>& judge) {
  OnEachGpu([&](const Bench& bench) {
    if (bench.gpu().Attributes().integrated) {
      GTEST_SKIP() << NameOfGpu(bench.gpu()) << " shares the host's memory, and has no link.";
    }
    judge(bench);
  });
}

void JudgeOneWay(Direction direction) {
  OnEachHostLink([&](const Bench& bench) {
    const HostTransfer transfer(bench.gpu(), direction);
    transfer.Run();
    ASSERT_EQ(transfer.Error(), 0) << NameOfGpu(bench.gpu());
    Workload copy = transfer.bench().Timed([&] { transfer.Run(); });
    copy.Name(NameOfGpu(bench.gpu())).Bytes(transfer.bytes(), Level::kHostLink);
    EXPECT_PEAK_BANDWIDTH(copy, bench.floors().host_link);
  });
}

TEST(GpuLink, HostToDevice) { JudgeOneWay(Direction::kToDevice); }
TEST(GpuLink, DeviceToHost) { JudgeOneWay(Direction::kToHost); }

TEST(GpuLink, BothWays) {
  OnEachHostLink([](const Bench& bench) {
    const HostTransfer there(bench.gpu(), Direction::kToDevice);
    const HostTransfer back(bench.gpu(), Direction::kToHost);
    const auto run = [&] {
      there.Run();
      back.Run();
    };
    run();
    ASSERT_EQ(there.Error() + back.Error(), 0) << NameOfGpu(bench.gpu());
    Workload both(run);
    both.On(bench.gpu()).Name(NameOfGpu(bench.gpu()));
    both.Bytes(there.bytes() + back.bytes(), Level::kHostLinkBothWays);
    EXPECT_PEAK_BANDWIDTH(both, bench.floors().BothWays());
  });
}

// One GPU is no missing device, so these tests skip there under any PEAKGATE_FAIL_ON.
std::string TooFewGpus(std::size_t needed) {
  if (Gpus().size() >= needed) return "";
  return "needs " + std::to_string(needed) + " GPUs, and sees " + std::to_string(Gpus().size());
}

// From each GPU to the next, so that each sends and receives once.
TEST(GpuLink, PeerToPeer) {
  if (Gpus().empty()) PEAKGATE_REQUIRE_GPUS(1);
  if (!TooFewGpus(2).empty()) GTEST_SKIP() << TooFewGpus(2);
  OnEachGpu([](const Bench& bench) {
    const int from = bench.gpu().index();
    const Gpu peer((from + 1) % static_cast<int>(Gpus().size()));
    const std::string name = NameOfGpu(bench.gpu()) + " to " + NameOfGpu(peer);
    PEAKGATE_REQUIRE_GPU(peer);
    gpu::SelectDevice(from);
    if (!gpu::EnablePeerAccess(from, peer.index())) GTEST_SKIP() << name << ": no peer access";
    const auto numbers = RandomArray<double>(LinkNumbers(bench), 1);
    const auto source = bench.Upload(numbers);
    const Bench other(peer);
    gpu::EnablePeerAccess(peer.index(), from);
    const auto target = other.Unwritten<double>(numbers.size());
    const auto run = [&] {
      gpu::SelectDevice(from);
      bench.stream().CopyToPeer(from, source.data(), peer.index(), target.data(), source.bytes());
    };
    run();
    bench.stream().Wait();
    gpu::SelectDevice(peer.index());
    ASSERT_EQ(RelativeError(other.Download(target).data(), numbers), 0) << name;

    Workload copy(run);
    copy.On({bench.gpu(), peer}).Name(name).Bytes(source.bytes(), Level::kPeerLink);
    EXPECT_PEAK_BANDWIDTH(copy, std::min(bench.floors().PeerLink(), other.floors().PeerLink()));
  });
}

// From the launch until the host knows that the kernel has ended. The limit leaves room for a
// virtual machine; it is there to catch a driver that sleeps, or a GPU that is shared.
TEST(GpuLaunch, Latency) {
  OnEachGpu([](const Bench& bench) {
    Workload round_trip([&] {
      gpu::LaunchNothing(bench.stream().get());
      bench.stream().Wait();
    });
    round_trip.On(bench.gpu()).Name(NameOfGpu(bench.gpu()));
    EXPECT_TIME_BELOW(round_trip, std::chrono::microseconds(100));
  });
}

// Each GPU trains a copy of the network on a batch of its own, and one thread feeds them all.
void JudgeScaling(std::size_t count) {
  if (Gpus().empty()) PEAKGATE_REQUIRE_GPUS(1);
  if (!TooFewGpus(count).empty()) GTEST_SKIP() << TooFewGpus(count);
  PEAKGATE_REQUIRE_GPUS(static_cast<int>(count));
  std::vector<Gpu> gpus = Gpus();
  gpus.resize(count);
  std::deque<Bench> benches;
  std::deque<Trainer> trainers;
  for (const Gpu& gpu : gpus) {
    if (gpu.Attributes().architecture != gpus[0].Attributes().architecture ||
        gpu.Attributes().multiprocessors != gpus[0].Attributes().multiprocessors) {
      GTEST_SKIP() << NameOfGpu(gpu) << " is another model than GPU 0";
    }
    ASSERT_LT(trainers.emplace_back(benches.emplace_back(gpu)).Error(), kTrainingError)
        << NameOfGpu(gpu);
  }
  const auto on_first = [&](std::size_t used) {
    Workload steps([&trainers, used] {
      for (std::size_t i = 0; i < used; ++i) trainers[i].Step();
    });
    steps.On(std::vector<Gpu>(gpus.data(), gpus.data() + used));
    steps.Name(std::to_string(used) + (used == 1 ? " GPU" : " GPUs"));
    return steps.Items(used * trainers[0].shape().batch);
  };
  EXPECT_SPEEDUP(on_first(count), on_first(count / 2), kGpuScalingFloor);
}

TEST(GpuScaling, TwoOverOne) { JudgeScaling(2); }
TEST(GpuScaling, FourOverTwo) { JudgeScaling(4); }

}  // namespace
}  // namespace peakgate::kernels
