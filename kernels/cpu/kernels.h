#pragma once

#include <cstddef>
#include <cstdint>

// Each kernel runs on the widest instruction set that the CPU has. Matrices are dense and
// row-major, arrays need no alignment, and an output must not overlap an input.
// `threads` below 1 throws std::invalid_argument.
namespace peakgate::kernels {

struct GemmShape {
  std::size_t m = 0;
  std::size_t n = 0;
  std::size_t k = 0;
};

// c (m x n) = a (m x k) * b (k x n)
void Gemm(GemmShape shape, const float* a, const float* b, float* c, int threads = 1);
void Gemm(GemmShape shape, const double* a, const double* b, double* c, int threads = 1);
// The numbers of `a` must not be negative, as is usual for quantised activations. Then it is exact,
// for k up to 131,071.
void Gemm(GemmShape shape, const std::int8_t* a, const std::int8_t* b, std::int32_t* c,
          int threads = 1);

// y = a (rows x columns) * x
void Gemv(std::size_t rows, std::size_t columns, const double* a, const double* x, double* y);

// From this footprint on, the STREAM kernels write past the caches, which saves reading the output.
inline constexpr std::size_t kNonTemporalBytes = std::size_t{32} << 20;

// out = a; out = scalar * a; out = a + b; out = a + scalar * b
void Copy(std::size_t n, const double* a, double* out, int threads = 1);
void Scale(std::size_t n, double scalar, const double* a, double* out, int threads = 1);
void Add(std::size_t n, const double* a, const double* b, double* out, int threads = 1);
void Triad(std::size_t n, double scalar, const double* a, const double* b, double* out,
           int threads = 1);

double Sum(std::size_t n, const double* a);

// out (columns x rows) is the transpose of a (rows x columns).
void Transpose(std::size_t rows, std::size_t columns, const float* a, float* out);

// A square filter on every place where it lies wholly inside the image.
struct ConvolutionShape {
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::size_t filter = 1;

  std::size_t OutputRows() const { return rows < filter ? 0 : rows - filter + 1; }
  std::size_t OutputColumns() const { return columns < filter ? 0 : columns - filter + 1; }
};

// As in neural networks, the filter is not flipped. An empty one throws std::invalid_argument.
void Convolve(ConvolutionShape shape, const float* image, const float* filter, float* out);

// Of each row.
void Softmax(std::size_t rows, std::size_t columns, const float* a, float* out);

// Highway's name for the instruction set in use, such as "AVX3".
const char* InstructionSet();

}  // namespace peakgate::kernels
