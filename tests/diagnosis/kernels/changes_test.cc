// `peakgate kernels`, on what the real compilers make of an edit.

#include "diagnosis/kernels/kernel_workshop.h"
#include "gate/gpu_use.h"

namespace peakgate {
namespace {

class KernelChanges : public KernelWorkshop {
 protected:
  // The exit status, then all that was printed.
  std::string Kernels(const std::string& arguments) const {
    const Captured run = Tool("kernels " + arguments);
    return fmt::format("{}: {}{}", run.status.code, run.output, run.errors);
  }

  // Against "old".
  std::string After(const std::string& arguments, const std::string& compiler = Nvcc()) const {
    Compile("new", arguments, compiler);
    return Kernels("old new");
  }
};

MATCHER_P(Prints, pattern, pattern) { return MatchesPattern(arg, std::string(pattern) + "*"); }

TEST_F(KernelChanges, ASpillLostOccupancyALostArchitectureAndDebugCodeFail) {
  SKIP_WITHOUT(Nvcc());
  const std::string both = "-fatbin -gencode=arch=compute_80,code=[sm_80,sm_90] ";
  Compile("old", both + "sound.cu", Nvcc());
  EXPECT_THAT(
      After(both + "tight.cu"),
      Prints("1: fail: Gemm<96> now spills, with 64 registers where it had ???: * bytes stored"));
  EXPECT_THAT(Kernels("new old"),
              Prints("1: fail: Gemm<96> falls from 50% to 25%*, though it spills less"));
  EXPECT_THAT(After(both + "-DTILE=8000 sound.cu"),
              Prints("1: *fail: Stage falls from 100% to 31.2% occupancy in blocks of 128 "
                     "threads*32000 bytes of shared memory where it had 4000 (sm_80)"));
  EXPECT_THAT(Kernels("old new"), Prints("1: fail: Stage falls from 100% to "));
  EXPECT_THAT(After("-fatbin -arch=sm_80 sound.cu"),
              Prints("1: fail: Gemm<4> lost its native code (sm_90)"));
  EXPECT_THAT(After(both + "-G sound.cu"), Prints("1: fail: Gemm<4> is now built with -G"));

  Compile("old", both + "tight.cu", Nvcc());
  Write("tighter.cu", GemmSource(8));
  EXPECT_THAT(After(both + "tighter.cu"),
              Prints("1: fail: Gemm<96> spills more, with 32 registers where it had 64"));
}

TEST_F(KernelChanges, ACommentAMoveANewNameAndALargerArrayDoNot) {
  SKIP_WITHOUT(Nvcc());
  Compile("old", "-fatbin -arch=sm_80 -lineinfo tight.cu", Nvcc());
  Write("other/moved.cu", "// A comment.\n\n" + GemmSource(4));
  EXPECT_EQ(After("-fatbin -arch=sm_80 -lineinfo other/moved.cu"), "0: No kernel changed.\n");
  EXPECT_THAT(After("-fatbin -arch=sm_80 -DGemm=Product -DTABLE=64 tight.cu"),
              Prints("0: note: LookUp changed: *stack bytes 32 to 256*Product<96>, in place of "
                     "Gemm<96>, has the same figures*0 regressions"));
}

// Work<128> spills in blocks of 1024 threads, and Work<48> halves the occupancy.
constexpr std::string_view kWorkSource = R"(
template <int kCount> __device__ void Work(float* p) {
  float v[kCount];
  _Pragma("unroll") for (int i = 0; i < kCount; ++i) v[i] = p[threadIdx.x + i * 1024];
  _Pragma("unroll 1") for (int r = 0; r < p[0]; ++r)
    _Pragma("unroll") for (int i = 0; i < kCount; ++i) v[i] = v[i] * v[(i + 1) % kCount] + 1;
  _Pragma("unroll") for (int i = 0; i < kCount; ++i) p[threadIdx.x + i * 1024] = v[i];
}
#define TEMPLATE(Name) template <int kCount, class T = int> \
  __global__ void __launch_bounds__(1024) Name(float* p) { Work<kCount>(p); }
#define RUN(...) __VA_ARGS__<<<1, 1024>>>(p);
template <class F> __global__ void __launch_bounds__(1024) Each(F f) { f(); }
#define EACH(count) Each<<<1, 1024>>>([=] __device__() { Work<count>(p); });
)";

TEST_F(KernelChanges, InstancesAndLambdasArePairedByWhatTheyAre) {
  SKIP_WITHOUT(Nvcc());
  const auto compile = [&](const std::string& output, const std::string& source) {
    Write("work.cu", std::string(kWorkSource) + "TEMPLATE(Tuned) TEMPLATE(Added) TEMPLATE(Typed) " +
                         "TEMPLATE(Wider) TEMPLATE(Fresh)\n" + source);
    Compile(output, "-cubin -arch=sm_80 --extended-lambda work.cu", Nvcc());
  };
  compile("old", R"(void Swapped(float* p) { EACH(4) EACH(128) EACH(48) }
      void Grown(float* p) { EACH(4) EACH(48) }
      void All(float* p) { RUN(Tuned<4>) RUN(Added<4>) RUN(Typed<128, int>) RUN(Wider<4>) })");
  compile("fine", R"(void Swapped(float* p) { EACH(128) EACH(47) EACH(4) }
      void Grown(float* p) { EACH(46) EACH(5) EACH(48) }
      void All(float* p) { RUN(Tuned<5>) RUN(Added<4>) RUN(Added<48>) RUN(Typed<128, char>)
                           RUN(Wider<48, char>) RUN(Fresh<128>) })");
  EXPECT_THAT(Kernels("old fine"), Prints("0: *Fresh<128, int> is new, and spills"));
  compile("worse", R"(void Swapped(float* p) { EACH(128) EACH(48) EACH(47) }
      void Grown(float* p) { EACH(128) EACH(4) EACH(48) }
      void All(float* p) { RUN(Tuned<128>) RUN(Added<4>) RUN(Added<128>) RUN(Typed<128, int>)
                           RUN(Wider<48>) })");
  EXPECT_THAT(Kernels("old worse"),
              Prints("1: fail: Added<128, int> is a new instance of its template, and spills*"
                     "fail: Each<Grown(*#1}> is a new instance of its template, and spills*"
                     "fail: Tuned<128, int>, in place of Tuned<4, int>, now spills*"
                     "fail: Each<Swapped(* falls from 100% to 50%*"
                     "fail: Wider<48, int>, in place of Wider<4, int>, falls from*5 regressions"));
}

TEST_F(KernelChanges, AnArrayThatMovesToLocalMemoryFailsButTheStackOfSineAndPrintfDoesNot) {
  SKIP_WITHOUT(Nvcc());
  Write("arrays.cu", R"(#include <cstdio>
      #define ARRAY(v) float v[16]; _Pragma("unroll") for (int i = 0; i < 16; ++i) v[i] = a[i] * a[n];
      #define ADD(v, moves) for (int i = 0; i < n; ++i) v[moves ? int(a[i]) : 3] += v[2]; a[0] = v[3];
      __device__ __noinline__ float Far(const float* v, int n) { return v[n]; }
      extern "C" {
      __global__ void First(float* a, int n) { ARRAY(v) ADD(v, NEW) }
      __global__ void Second(float* a, int n) { ARRAY(v) ADD(v, 1) ARRAY(w) ADD(w, NEW) }
      __global__ void Passed(float* a, int n) { ARRAY(v) a[0] = Far(a, n) + (NEW ? Far(v, n) : v[3]); }
      __global__ void Mixed(float* a, int n) { ARRAY(v) ADD(v, NEW) a[1] = sin(double(a[2])); }
      __global__ void Sine(float* a) { if (NEW) a[0] = sinf(a[1]) * cosf(a[2]) + sin(double(a[3])); }
      __global__ void Prints(float* a) { if (NEW && a[0] < 0) printf("%f %f", a[0], a[1]); }
      })");
  Compile("old", "-cubin -arch=sm_80 -DNEW=0 arrays.cu", Nvcc());
  EXPECT_THAT(
      After("-cubin -arch=sm_80 -DNEW=1 arrays.cu"),
      Prints("1: fail: First keeps an array in local memory: its stack has 64 bytes where it "
             "had 0*fail: Mixed keeps more*fail: Passed keeps an array*fail: Second keeps more*"
             "Prints changed*stack bytes 0 to*Sine changed*stack bytes 0 to*4 regressions"));
  EXPECT_THAT(Kernels("new old"), Prints("0: "));
}

TEST_F(KernelChanges, AnotherListOfArchitecturesHidesNoSpillInCub) {
  SKIP_WITHOUT(Nvcc());
  // The header that names the namespace compiles in a tenth of the time of an algorithm.
  Write("cub.cu", "#include <cub/util_namespace.cuh>\nCUB_NAMESPACE_BEGIN\n" +
                      std::string(kWorkSource) +
                      "__global__ void __launch_bounds__(1024) Sum(float* p) { Work<COUNT>(p); }\n"
                      "CUB_NAMESPACE_END\n");
  Compile("old", "-fatbin -gencode=arch=compute_80,code=sm_80 -DCOUNT=4 cub.cu", Nvcc());
  EXPECT_THAT(After("-fatbin -gencode=arch=compute_80,code=sm_80 "
                    "-gencode=arch=compute_90,code=sm_90 -DCOUNT=128 cub.cu"),
              Prints("1: fail: cub::Sum now spills*(sm_80)*cub::Sum has a new target"));
}

TEST_F(KernelChanges, OnlyAStrippedLibraryWithTheStaticRuntimeHidesItsFailedLaunches) {
  SKIP_WITHOUT(Nvcc());
  Write("k.cu", "__global__ void Empty() {}\nvoid Launch() { Empty<<<1, 1>>>(); }\n");
  const fs::path object = Compile("k.o", "-c -Xcompiler=-fPIC k.cu", Nvcc());
  const LoadedLibraries libraries{
      {Compile("plain.so", "-shared k.o", Nvcc()), Compile("shared.so", "-shared -s k.o"),
       Compile("stripped.so", "-shared -Xlinker=-s k.o", Nvcc())},
      {"/lib/libcuda.so.1"}};
  Suite suite;
  EXPECT_THAT(StrippedRuntimes(suite, libraries), testing::IsEmpty()) << "not the project's";
  suite.build_dir = object.parent_path();
  EXPECT_THAT(StrippedRuntimes(suite, libraries), testing::ElementsAre(Path("stripped.so")));
  EXPECT_THAT(StrippedRuntimes(suite, {libraries.linked, {}}), testing::IsEmpty()) << "no driver";
}

TEST_F(KernelChanges, PtxAloneSaysWhatIsNotInTheBinary) {
  SKIP_WITHOUT(Nvcc());
  const std::string ptx = "-fatbin -gencode=arch=compute_80,code=compute_80 ";
  Compile("old", ptx + "sound.cu", Nvcc());
  EXPECT_THAT(Kernels("old"),
              Prints("0: *compute_80 *- *- *Gemm<96>*4 kernels*only PTX*not in the binary"));
  EXPECT_TRUE(ParseJson(Tool("kernels --json old").output, "it")
                  .at("kernels")
                  .at(0)
                  .at("registers")
                  .is_null());
  EXPECT_THAT(After(ptx + "-DTABLE=9 sound.cu"),
              Prints("0: note: LookUp has other PTX*1 other change."));

  const std::string text = ReadFile(Compile("bare.ptx", "-ptx sound.cu", Nvcc()));
  Write("saved.ptx", ReplaceAll(std::string(Trim(text)), "\n", "\r\n"));
  EXPECT_THAT(Kernels("bare.ptx saved.ptx"), Prints("0: *No kernel changed."));
}

TEST_F(KernelChanges, HipIsJudgedAlike) {
  SKIP_WITHOUT(kHipcc);
  Compile("old", "--genco -O3 --offload-arch=gfx90a --offload-arch=gfx1030 sound.hip", kHipcc);
  EXPECT_THAT(After("--genco -O3 --offload-arch=gfx90a tight.hip", kHipcc),
              Prints("1: fail: Gemm<4> lost its native code (gfx1030)*fail: Gemm<96> now spills, "
                     "with 64 registers where it had *(gfx90a)"));
}

TEST_F(KernelChanges, InHipAnArrayThatMovesFailsButTheStackOfAssertDoesNot) {
  SKIP_WITHOUT(kHipcc);
  Write("array.hip", R"(#include <hip/hip_runtime.h>
      __global__ void Asserts(float* a) { if (NEW) assert(a[0] < 0); }
      __global__ void Moves(float* a, int n) {
        float v[64];
        _Pragma("unroll") for (int i = 0; i < 64; ++i) v[i] = a[i + threadIdx.x];
        for (int i = 0; i < n; ++i) v[NEW ? int(a[i]) : 3] += v[2];
        a[0] = v[3];
      })");
  Compile("old", "--genco -O3 --offload-arch=gfx90a -DNEW=0 array.hip", kHipcc);
  EXPECT_THAT(After("--genco -O3 --offload-arch=gfx90a -DNEW=1 array.hip", kHipcc),
              Prints("1: fail: Moves keeps an array in local memory*Asserts changed*1 regression"));
}

TEST_F(KernelChanges, AFileWithoutKernelsIsAnError) {
  EXPECT_THAT(Kernels("absent"), Prints("2: *absent: its kernels cannot be read: No such file"));
  EXPECT_THAT(Kernels("sound.cu"), Prints("2: *sound.cu: *it is not a program, library, object"));
  Compile("host.o", "-c kernel.cc");
  EXPECT_THAT(Kernels("host.o"), Prints("2: *host.o: has no CUDA or HIP kernel"));
}

}  // namespace
}  // namespace peakgate
