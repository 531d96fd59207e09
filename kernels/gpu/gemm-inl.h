#pragma once

#include "gpu/block-inl.h"

// A block computes 128 x 128 elements of the product, and each thread 8 x 8 of them in registers.
// Slabs of both factors, 8 deep, go through shared memory; the next is fetched while one is used.
namespace peakgate::kernels::gpu {

constexpr unsigned kGemmTile = 128;
constexpr unsigned kGemmDepth = 8;

using Four = Pack<float, 4>;

// The extra pack keeps the stores that transpose a slab on different banks.
using Slab = Four[kGemmDepth][kGemmTile / 4 + 1];

// Along which index a factor's neighbours in memory lie: the summed one, or the product's own.
enum class Along { kDepth, kSide };

// One thread's share in moving a factor, `side` by `depth`, into slabs. With kWhole, every slab is
// inside the factor and every pack aligned.
template <Along kAlong, bool kWhole>
class SlabMover {
 public:
  __device__ SlabMover(const float* factor, std::size_t side, std::size_t depth, std::size_t first)
      : factor_(factor),
        lines_(kByDepth ? side : depth),
        length_(kByDepth ? depth : side),
        line_((kByDepth ? first : 0) + Line()),
        place_((kByDepth ? 0 : first) + Place()) {}

  // The next slab's share. What lies outside the factor is zero.
  __device__ Four Fetch() {
    Four four;
    if constexpr (kWhole) {
      four = LoadPack<4>(factor_ + line_ * length_ + place_);
    } else {
#pragma unroll
      for (unsigned i = 0; i < 4; ++i) {
        const bool inside = line_ < lines_ && place_ + i < length_;
        four.value[i] = inside ? factor_[line_ * length_ + place_ + i] : 0.0f;
      }
    }
    (kByDepth ? place_ : line_) += kGemmDepth;
    return four;
  }

  __device__ static void Put(const Four& four, Slab& slab) {
    if constexpr (kByDepth) {
#pragma unroll
      for (unsigned i = 0; i < 4; ++i)
        slab[Place() + i][Line() / 4].value[Line() % 4] = four.value[i];
    } else {
      slab[Line()][Place() / 4] = four;
    }
  }

 private:
  static constexpr bool kByDepth = kAlong == Along::kDepth;
  static constexpr unsigned kThreadsInLine = (kByDepth ? kGemmDepth : kGemmTile) / 4;

  __device__ static unsigned Line() { return threadIdx.x / kThreadsInLine; }
  __device__ static unsigned Place() { return threadIdx.x % kThreadsInLine * 4; }

  const float* factor_;
  std::size_t lines_;
  std::size_t length_;
  std::size_t line_;
  std::size_t place_;
};

// A thread's elements are four squares of 4 x 4, half a tile apart. These are the first square's
// row and column, in packs. 32 neighbouring threads read 4 packs of one slab and 8 of the other,
// which takes one pass over the banks each.
__device__ inline unsigned SquareRow() { return threadIdx.x / 64 * 4 + threadIdx.x % 32 / 8; }
__device__ inline unsigned SquareColumn() { return threadIdx.x / 32 % 2 * 8 + threadIdx.x % 8; }
constexpr unsigned kHalfTilePacks = kGemmTile / 8;

__device__ __forceinline__ void AddOuterProduct(const Four* a, const Four* b, Four (&sums)[8][2]) {
  const Four x[2] = {a[SquareRow()], a[SquareRow() + kHalfTilePacks]};
  const Four y[2] = {b[SquareColumn()], b[SquareColumn() + kHalfTilePacks]};
#pragma unroll
  for (unsigned i = 0; i < 8; ++i) {
#pragma unroll
    for (unsigned j = 0; j < 8; ++j) {
      sums[i][j / 4].value[j % 4] += x[i / 4].value[i % 4] * y[j / 4].value[j % 4];
    }
  }
}

// Stores finish(sum, row, column) for the four elements from `column` on.
template <bool kWhole, typename Finish>
__device__ __forceinline__ void StoreFinished(Four sums, std::size_t row, std::size_t column,
                                              GemmShape shape, Finish finish, float* c) {
#pragma unroll
  for (unsigned j = 0; j < 4; ++j) {
    if constexpr (kWhole) {
      sums.value[j] = finish(sums.value[j], row, column + j);
    } else if (row < shape.m && column + j < shape.n) {
      c[row * shape.n + column + j] = finish(sums.value[j], row, column + j);
    }
  }
  // Indexed in packs: through StorePack, nvcc splits this store into four.
  if constexpr (kWhole) reinterpret_cast<Four*>(c)[(row * shape.n + column) / 4] = sums;
}

// The launch bounds hold it to 128 registers, so that two blocks share an SM.
template <Along kA, Along kB, bool kWhole, typename Finish>
__global__ void __launch_bounds__(kThreads, 2)
    GemmKernel(GemmShape shape, const float* __restrict__ a, const float* __restrict__ b,
               Finish finish, float* __restrict__ c) {
  __shared__ Slab slabs_of_a[2];
  __shared__ Slab slabs_of_b[2];
  const auto tiles_across = static_cast<unsigned>(PartsOf(shape.n, kGemmTile));
  const std::size_t top = std::size_t{blockIdx.x / tiles_across} * kGemmTile;
  const std::size_t left = std::size_t{blockIdx.x % tiles_across} * kGemmTile;
  SlabMover<kA, kWhole> from_a(a, shape.m, shape.k, top);
  SlabMover<kB, kWhole> from_b(b, shape.n, shape.k, left);

  Four sums[8][2] = {};
  Four next_a = from_a.Fetch();
  Four next_b = from_b.Fetch();
  unsigned turn = 0;
  for (std::size_t slabs = PartsOf(shape.k, kGemmDepth); slabs > 0; --slabs, turn ^= 1) {
    // One barrier is enough: a slow thread can only still be reading the other pair of slabs.
    SlabMover<kA, kWhole>::Put(next_a, slabs_of_a[turn]);
    SlabMover<kB, kWhole>::Put(next_b, slabs_of_b[turn]);
    __syncthreads();
    if (slabs > 1) {
      next_a = from_a.Fetch();
      next_b = from_b.Fetch();
    }
#pragma unroll
    for (unsigned p = 0; p < kGemmDepth; ++p) {
      AddOuterProduct(slabs_of_a[turn][p], slabs_of_b[turn][p], sums);
    }
  }

#pragma unroll
  for (unsigned i = 0; i < 8; ++i) {
    const std::size_t row = top + (SquareRow() + i / 4 * kHalfTilePacks) * 4 + i % 4;
#pragma unroll
    for (unsigned half = 0; half < 2; ++half) {
      const std::size_t column = left + (SquareColumn() + half * kHalfTilePacks) * 4;
      StoreFinished<kWhole>(sums[i][half], row, column, shape, finish, c);
    }
  }
}

struct AsItIs {
  __device__ float operator()(float sum, std::size_t, std::size_t) const { return sum; }
};

// A row-major `a` is along kDepth and a row-major `b` along kSide; the other means its transpose.
template <Along kA, Along kB, typename Finish>
void LaunchGemm(GemmShape shape, const float* a, const float* b, Finish finish, float* c,
                StreamHandle stream) {
  const bool whole = shape.m % kGemmTile == 0 && shape.n % kGemmTile == 0 && shape.k > 0 &&
                     shape.k % kGemmDepth == 0 && StartOnWidestPack(a, b, c);
  Launch(whole ? GemmKernel<kA, kB, true, Finish> : GemmKernel<kA, kB, false, Finish>,
         PartsOf(shape.m, kGemmTile) * PartsOf(shape.n, kGemmTile), stream, shape, a, b, finish, c);
}

}  // namespace peakgate::kernels::gpu
