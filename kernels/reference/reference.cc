#include "reference/reference.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace peakgate::kernels::reference {

template <typename T>
Array<T> Gemm(GemmShape shape, const T* a, const T* b) {
  Array<T> c(shape.m * shape.n);
  for (std::size_t i = 0; i < shape.m; ++i) {
    std::vector<double> row(shape.n);
    for (std::size_t p = 0; p < shape.k; ++p) {
      const double factor = a[i * shape.k + p];
      for (std::size_t j = 0; j < shape.n; ++j) row[j] += factor * b[p * shape.n + j];
    }
    for (std::size_t j = 0; j < shape.n; ++j) c[i * shape.n + j] = static_cast<T>(row[j]);
  }
  return c;
}

template Array<float> Gemm(GemmShape, const float*, const float*);
template Array<double> Gemm(GemmShape, const double*, const double*);

Array<std::int32_t> Gemm(GemmShape shape, const std::int8_t* a, const std::int8_t* b) {
  const std::vector<double> wide_a(a, a + shape.m * shape.k);
  const std::vector<double> wide_b(b, b + shape.k * shape.n);
  const Array<double> product = Gemm(shape, wide_a.data(), wide_b.data());
  Array<std::int32_t> c(product.size());
  for (std::size_t i = 0; i < c.size(); ++i) c[i] = static_cast<std::int32_t>(product[i]);
  return c;
}

Array<double> Gemv(std::size_t rows, std::size_t columns, const double* a, const double* x) {
  Array<double> y(rows);
  for (std::size_t i = 0; i < rows; ++i) {
    y[i] = std::inner_product(x, x + columns, a + i * columns, 0.0);
  }
  return y;
}

Array<double> Combine(std::size_t n, double p, const double* a, double q, const double* b) {
  Array<double> out(n);
  for (std::size_t i = 0; i < n; ++i) out[i] = p * a[i] + q * b[i];
  return out;
}

double Sum(std::size_t n, const double* a) { return std::accumulate(a, a + n, 0.0); }

Array<float> Transpose(std::size_t rows, std::size_t columns, const float* a) {
  Array<float> out(rows * columns);
  for (std::size_t i = 0; i < rows; ++i) {
    for (std::size_t j = 0; j < columns; ++j) out[j * rows + i] = a[i * columns + j];
  }
  return out;
}

Array<float> Convolve(ConvolutionShape shape, const float* image, const float* filter) {
  const std::size_t columns = shape.OutputColumns();
  Array<float> out(shape.OutputRows() * columns);
  for (std::size_t i = 0; i < shape.OutputRows(); ++i) {
    for (std::size_t j = 0; j < columns; ++j) {
      double sum = 0;
      for (std::size_t y = 0; y < shape.filter; ++y) {
        for (std::size_t x = 0; x < shape.filter; ++x) {
          sum += double{filter[y * shape.filter + x]} * image[(i + y) * shape.columns + j + x];
        }
      }
      out[i * columns + j] = static_cast<float>(sum);
    }
  }
  return out;
}

Array<float> Softmax(std::size_t rows, std::size_t columns, const float* a) {
  Array<float> out(rows * columns);
  for (std::size_t first = 0; first < out.size(); first += columns) {
    const double highest = *std::max_element(a + first, a + first + columns);
    double sum = 0;
    for (std::size_t i = first; i < first + columns; ++i) sum += std::exp(a[i] - highest);
    for (std::size_t i = first; i < first + columns; ++i) {
      out[i] = static_cast<float>(std::exp(a[i] - highest) / sum);
    }
  }
  return out;
}

}  // namespace peakgate::kernels::reference
