// Judges the host and its OpenBLAS as they are: nothing here picks a kernel for it.

#include <cblas.h>
#include <peakgate/peakgate.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <type_traits>
#include <vector>

#include "reference/checking.h"
#include "reference/reference.h"

namespace peakgate::kernels {
namespace {

std::string BlasInUse() {
  const std::vector<std::string>& sets = ThisMachine().instruction_sets;
  return std::string("OpenBLAS runs its ") + openblas_get_corename() + " kernel on a CPU with " +
         (sets.empty() ? "no known vector unit" : sets.back()) + " (" + openblas_get_config() +
         ").";
}

// Two logical CPUs of one core share its arithmetic units, and its L1.
int PhysicalCores() {
  const Machine& machine = ThisMachine();
  if (machine.caches.empty()) return machine.usable_cores;
  return std::clamp(machine.caches.front().instances, 1, machine.usable_cores);
}

template <typename T>
class BlasProduct {
 public:
  static constexpr std::size_t kSide = 2048;

  void Run(int threads) {
    openblas_set_num_threads(threads);
    const auto call = [&](auto* gemm) {
      gemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, kSide, kSide, kSide, 1, a_.data(), kSide,
           b_.data(), kSide, 0, c_.data(), kSide);
    };
    if constexpr (std::is_same_v<T, float>) {
      call(cblas_sgemm);
    } else {
      call(cblas_dgemm);
    }
  }

  double ErrorOn(int threads) {
    Run(threads);
    return GemmError({kSide, kSide, kSide}, a_.data(), b_.data(), c_.data());
  }

  Workload On(int threads) {
    Workload gemm([this, threads] { Run(threads); });
    return gemm.Flops<T>(2.0 * kSide * kSide * kSide)
        .Bytes(3.0 * sizeof(T) * kSide * kSide)
        .Threads(threads);
  }

 private:
  Array<T> a_ = RandomArray<T>(kSide * kSide, 1);
  Array<T> b_ = RandomArray<T>(kSide * kSide, 2);
  Array<T> c_ = UnwrittenArray<T>(kSide * kSide);
};

TEST(OpenBlas, Sgemm) {
  BlasProduct<float> product;
  ASSERT_LT(product.ErrorOn(1), kRoundingError<float>) << BlasInUse();
  EXPECT_PEAK_FLOPS(product.On(1), 0.80) << BlasInUse();
}

TEST(OpenBlas, Dgemm) {
  BlasProduct<double> product;
  ASSERT_LT(product.ErrorOn(1), kRoundingError<double>) << BlasInUse();
  EXPECT_PEAK_FLOPS(product.On(1), 0.80) << BlasInUse();
}

TEST(OpenBlas, DgemmScalesWithThreads) {
  // The problem is too small to feed more.
  const int threads = std::min(PhysicalCores(), 8);
  if (threads < 2) GTEST_SKIP() << "needs 2 physical cores";
  BlasProduct<double> product;
  ASSERT_LT(product.ErrorOn(threads), kRoundingError<double>) << BlasInUse();
  // 1.5 for each doubling, which leaves room for the clock to fall as more cores work.
  const double factor = std::pow(1.5, std::log2(threads));
  EXPECT_SPEEDUP(product.On(threads), product.On(1), factor) << BlasInUse();
}

TEST(OpenBlas, Gemv) {
  constexpr std::size_t kRows = 8192;
  constexpr std::size_t kColumns = 4096;
  openblas_set_num_threads(1);
  const auto a = RandomArray<double>(kRows * kColumns, 1);
  const auto x = RandomArray<double>(kColumns, 2);
  auto y = UnwrittenArray<double>(kRows);
  const auto run = [&] {
    cblas_dgemv(CblasRowMajor, CblasNoTrans, kRows, kColumns, 1, a.data(), kColumns, x.data(), 1, 0,
                y.data(), 1);
  };
  run();
  ASSERT_LT(RelativeError(y.data(), reference::Gemv(kRows, kColumns, a.data(), x.data())),
            kRoundingError<double>)
      << BlasInUse();

  // It only reads, which uses one direction of the path to memory; the peak uses both.
  const auto gemv = Workload(run).Bytes(sizeof(double) * a.size()).Threads(1);
  EXPECT_PEAK_BANDWIDTH(gemv, 0.25) << BlasInUse();
}

TEST(OpenBlas, Axpy) {
  constexpr std::size_t kSize = std::size_t{16} << 20;
  openblas_set_num_threads(1);
  const auto x = RandomArray<double>(kSize, 1);
  auto y = RandomArray<double>(kSize, 2);
  const auto run = [&] { cblas_daxpy(kSize, 0.3, x.data(), 1, y.data(), 1); };
  const auto expected = reference::Combine(kSize, 0.3, x.data(), 1, y.data());
  run();
  ASSERT_LT(RelativeError(y.data(), expected), kRoundingError<double>) << BlasInUse();

  constexpr double kArrayBytes = sizeof(double) * kSize;
  const auto axpy = Workload(run).Bytes(3 * kArrayBytes).WorkingSet(2 * kArrayBytes).Threads(1);
  EXPECT_PEAK_BANDWIDTH(axpy, 0.50) << BlasInUse();
}

}  // namespace
}  // namespace peakgate::kernels
