#include "benchmarks/kernels/peers.h"

#include <dlfcn.h>

#include <array>
#include <cstdlib>

#include "core/system/error.h"

namespace peakgate {
namespace {

void* Open(const char* name) {
  ::setenv("OMP_NUM_THREADS", "1", 1);
  ::setenv("BLIS_NUM_THREADS", "1", 1);
  // OpenBLAS has functions of the same names.
  return ::dlopen(name, RTLD_NOW | RTLD_LOCAL | RTLD_DEEPBIND);
}

void* Blis() {
  static void* const library = Open("libblis.so.4");
  return library;
}

void* OneDnn() {
  static void* const library = Open("libdnnl.so.3");
  return library;
}

// The types of the arguments must be exactly the function's.
template <typename Returned, typename... Arguments>
auto Bind(void* library, const char* name, Arguments... arguments) {
  auto* function = reinterpret_cast<Returned (*)(Arguments...)>(::dlsym(library, name));
  if (function == nullptr) throw Error("a library lacks {}", name);
  return [=] { return function(arguments...); };
}

// What it makes lives as long as the process.
template <typename... Arguments>
void* MakeOfOneDnn(const char* name, Arguments... arguments) {
  void* made = nullptr;
  if (Bind<int>(OneDnn(), name, &made, arguments...)() != 0) throw Error("{} failed", name);
  return made;
}

std::int64_t Wide(std::size_t size) { return static_cast<std::int64_t>(size); }

}  // namespace

std::vector<PeerCall> PeersOfGemm(kernels::GemmShape shape, const float* a, const float* b,
                                  float* c) {
  static constexpr float kOne = 1;
  static constexpr float kZero = 0;
  const std::int64_t m = Wide(shape.m);
  const std::int64_t n = Wide(shape.n);
  const std::int64_t k = Wide(shape.k);
  std::vector<PeerCall> peers;
  if (Blis() != nullptr) {
    peers.push_back({"BLIS", Bind<void>(Blis(), "bli_sgemm", 0, 0, m, n, k, &kOne, a, k, Wide(1), b,
                                        n, Wide(1), &kZero, c, n, Wide(1))});
  }
  if (OneDnn() != nullptr) {
    peers.push_back({"oneDNN", Bind<int>(OneDnn(), "dnnl_sgemm", 'N', 'N', m, n, k, kOne, a, k, b,
                                         n, kZero, c, n)});
  }
  return peers;
}

std::vector<PeerCall> PeersOfGemm(kernels::GemmShape shape, const std::int8_t* a,
                                  const std::int8_t* b, std::int32_t* c) {
  static constexpr std::int32_t kNoOffset = 0;
  if (OneDnn() == nullptr) return {};
  const std::int64_t n = Wide(shape.n);
  const std::int64_t k = Wide(shape.k);
  return {
      {"oneDNN", Bind<int>(OneDnn(), "dnnl_gemm_u8s8s32", 'N', 'N', 'F', Wide(shape.m), n, k, 1.0F,
                           a, k, std::uint8_t{0}, b, n, std::int8_t{0}, 0.0F, c, n, &kNoOffset)}};
}

std::vector<PeerCall> PeersOfSoftmax(std::size_t rows, std::size_t columns, float* a, float* out) {
  // From dnnl_types.h.
  constexpr int kCpu = 1;
  constexpr unsigned kInOrder = 1;
  constexpr int kFloat32 = 3;
  constexpr int kInference = 96;
  constexpr int kAccurate = 0x30000;
  constexpr int kSource = 1;
  constexpr int kDestination = 17;
  struct Argument {
    int role;
    void* memory;
  };
  if (OneDnn() == nullptr) return {};
  void* const none = nullptr;
  const std::array<std::int64_t, 12> sizes = {Wide(rows), Wide(columns)};
  void* engine = MakeOfOneDnn("dnnl_engine_create", kCpu, std::size_t{0});
  void* stream = MakeOfOneDnn("dnnl_stream_create", engine, kInOrder);
  void* shape =
      MakeOfOneDnn("dnnl_memory_desc_create_with_strides", 2, sizes.data(), kFloat32, none);
  void* plan = MakeOfOneDnn("dnnl_softmax_forward_primitive_desc_create", engine, kInference,
                            kAccurate, shape, shape, 1, none);
  static std::array<Argument, 2> arguments;
  arguments = {{{kSource, MakeOfOneDnn("dnnl_memory_create", shape, engine, a)},
                {kDestination, MakeOfOneDnn("dnnl_memory_create", shape, engine, out)}}};
  return {{"oneDNN",
           Bind<int>(OneDnn(), "dnnl_primitive_execute",
                     MakeOfOneDnn("dnnl_primitive_create", plan), stream, 2, arguments.data())}};
}

std::string DescribePeers() {
  std::string text = "BLIS is missing";
  if (Blis() != nullptr)
    text = fmt::format("BLIS {}", Bind<const char*>(Blis(), "bli_info_get_version_str")());
  if (OneDnn() == nullptr) return text + ", oneDNN is missing";
  const int* version = Bind<const int*>(OneDnn(), "dnnl_version")();
  return fmt::format("{}, oneDNN {}.{}.{}", text, version[0], version[1], version[2]);
}

}  // namespace peakgate
