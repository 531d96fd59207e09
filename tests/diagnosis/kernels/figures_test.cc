// The figures that are read from a binary, against those that its compiler reports.

#include <map>
#include <random>

#include "diagnosis/kernels/kernel_files.h"
#include "diagnosis/kernels/kernel_names.h"
#include "diagnosis/kernels/kernel_workshop.h"
#include "support/error_text.h"

namespace peakgate {
namespace {

using KernelFigures = KernelWorkshop;

// From the first `start` up to the next `end`.
std::string Between(const std::string& text, const std::string& start, const std::string& end) {
  const std::size_t at = text.find(start);
  if (at == std::string::npos) throw Error("there is no <{}> in:\n{}", start, text);
  return text.substr(at, text.find(end, at + start.size()) - at);
}

// 0 without those words.
int NumberBefore(const std::string& text, const std::string& words) {
  const std::size_t at = text.find(" " + words);
  return at == std::string::npos ? 0 : std::stoi(text.substr(text.rfind(' ', at - 1)));
}

int NumberAfter(const std::string& text, const std::string& words) {
  return std::stoi(Between(text, words, "\n").substr(words.size()));
}

const Kernel& Named(const KernelList& list, const std::string& name) {
  for (const Kernel& kernel : list.kernels) {
    if (WithoutParameters(SignatureOf(kernel.symbol)) == name) return kernel;
  }
  throw Error("there is no kernel {}", name);
}

void ExpectAsPtxasReports(const Kernel& kernel, const std::string& report) {
  const std::string own =
      Between(report, fmt::format("entry function '{}' for '{}'", kernel.symbol, kernel.target),
              "Compiling");
  SCOPED_TRACE(own);
  EXPECT_EQ(kernel.needs.registers, NumberBefore(own, "registers"));
  EXPECT_EQ(kernel.needs.shared_bytes, NumberBefore(own, "bytes smem"));
  EXPECT_EQ(kernel.stack_bytes, NumberBefore(own, "bytes stack frame"));
  EXPECT_EQ(kernel.spills, (Spills{NumberBefore(own, "bytes spill stores"),
                                   NumberBefore(own, "bytes spill loads")}));
}

TEST_F(KernelFigures, AreThoseOfPtxasForEachArchitectureHoweverTheyArePacked) {
  SKIP_WITHOUT(Nvcc());
  Compile("tight.ptx", "-ptx -arch=sm_75 tight.cu", Nvcc());
  const std::string targets =
      "-gencode=arch=compute_75,code=[sm_75,sm_80,sm_90,sm_100,sm_120] tight.ptx";
  const std::string report =
      Execute(Nvcc(), "-fatbin --no-compress -Xptxas=-v -o plain " + targets);
  const KernelList list = ReadKernels({Path("plain")});
  ASSERT_EQ(list.kernels.size(), 4 * 5);
  for (const Kernel& kernel : list.kernels) ExpectAsPtxasReports(kernel, report);
  EXPECT_GT(Named(list, "Gemm<96>").spills.value().stored_bytes, 0);
  EXPECT_EQ(Named(list, "Gemm<96>").block_threads, 256);
  EXPECT_EQ(Named(list, "Stage").needs.shared_bytes, 4000);
  EXPECT_GT(Named(list, "LookUp").stack_bytes, 0);
  EXPECT_EQ(Named(list, "LookUp").block_threads, 0);

  // The one mode is LZ4, and the other zstd.
  for (const std::string mode : {"speed", "size"}) {
    Compile(mode,
            fmt::format("-fatbin -Xfatbin=-compress-all --compress-mode={} {}", mode, targets),
            Nvcc());
    EXPECT_LT(fs::file_size(Path(mode)), fs::file_size(Path("plain")));
    EXPECT_EQ(ReadKernels({Path(mode)}).kernels, list.kernels) << mode;
  }
}

TEST_F(KernelFigures, AreTheSameInAnObjectAnArchiveAndAStrippedLibrary) {
  SKIP_WITHOUT(Nvcc());
  Compile("k.o", "-c -Xcompiler=-fPIC -arch=sm_80 tight.cu", Nvcc());
  Execute("ar", "rc k.a k.o");
  Compile("k.so", "-shared -s k.o");
  const KernelList list = ReadKernels({Path("k.o")});
  EXPECT_EQ(list.kernels.size(), 4 * 2) << "with their PTX";
  EXPECT_EQ(ReadKernels({Path("k.a")}).kernels, list.kernels);
  EXPECT_EQ(ReadKernels({Path("k.so")}).kernels, list.kernels);
}

TEST_F(KernelFigures, OfSeparateUnitsAreThoseOfNvlinkOnceTheyAreLinked) {
  SKIP_WITHOUT(Nvcc());
  Write("caller.cu", R"(__device__ float Far(float*, int);
      __global__ void Near(float* a, int n) { __shared__ float t[100]; t[n] = a[1]; a[0] = Far(t, n); })");
  Write("callee.cu", R"(__device__ float Far(float* a, int n) {
      volatile float t[40]; for (int i = 0; i < 40; ++i) t[i] = a[i * n]; return t[n]; })");
  Execute(Nvcc(), "-dc -Xcompiler=-fPIC -gencode=arch=compute_90,code=sm_90 caller.cu callee.cu");
  EXPECT_EQ(Named(ReadKernels({Path("callee.o")}), "Far").form, Kernel::Form::kFunction);
  const std::string report = Execute(
      Nvcc(), "-dlink -Xcompiler=-fPIC -Xnvlink=-v -arch=sm_90 caller.o callee.o -o linked.o");
  Compile("k.so", "-shared caller.o callee.o linked.o");
  const KernelList list = ReadKernels({Path("k.so")});
  ASSERT_EQ(list.kernels.size(), 1);
  EXPECT_EQ(list.kernels[0].needs.registers, NumberBefore(report, "registers")) << report;
  EXPECT_EQ(list.kernels[0].stack_bytes, NumberBefore(report, "stack")) << report;
  EXPECT_GE(list.kernels[0].stack_bytes, 160);
  EXPECT_EQ(list.kernels[0].needs.shared_bytes, 400);
}

TEST_F(KernelFigures, OfHipAreThoseOfItsAssembly) {
  SKIP_WITHOUT(kHipcc);
  Compile("k.o", "-c -O3 --offload-arch=gfx90a --offload-arch=gfx1030 tight.hip", kHipcc);
  const KernelList list = ReadKernels({Path("k.o")});
  ASSERT_EQ(list.kernels.size(), 4 * 2);
  for (const auto& [target, waves] : {std::pair{"gfx90a", 8}, {"gfx1030", 16}}) {
    const std::string assembly = ReadFile(
        Compile("k.s", fmt::format("-S -O3 --cuda-device-only --offload-arch={} tight.hip", target),
                kHipcc));
    const std::string metadata = assembly.substr(assembly.find("amdhsa.kernels:"));
    for (const Kernel& kernel : list.kernels) {
      if (kernel.target != target) continue;
      SCOPED_TRACE(kernel.symbol + " " + target);
      const std::string rest =
          metadata.substr(metadata.rfind("\n  - ", metadata.find(kernel.symbol)));
      EXPECT_EQ(kernel.needs.registers, NumberAfter(rest, ".vgpr_count:"));
      EXPECT_EQ(kernel.needs.shared_bytes, NumberAfter(rest, ".group_segment_fixed_size:"));
      EXPECT_EQ(kernel.stack_bytes, NumberAfter(rest, ".private_segment_fixed_size:"));
      EXPECT_EQ(kernel.spills.value().vector_registers, NumberAfter(rest, ".vgpr_spill_count:"));
      if (kernel.block_threads != 256) continue;
      const std::string code = assembly.substr(assembly.find("\n" + kernel.symbol + ":"));
      EXPECT_EQ(OccupancyOf(kernel, 256).value() * waves, NumberAfter(code, "; Occupancy:"));
    }
  }
}

TEST_F(KernelFigures, PtxThatIsCutOffWithinAKernelIsRefused) {
  const std::string first = ".version 8.0\n.target sm_80\n.entry A()\n{\n\tret;\n}\n\n";
  const std::string second =
      ".visible .entry B(.param .u32 n)\n{\n\t{ // }\n\t.pragma \"}\";\n\t}\n\tret;\n}";
  Write("k.ptx", first + second + "\n.file 1 \"{.cu\"\n");
  EXPECT_EQ(ReadKernels({Path("k.ptx")}).kernels.size(), 2);
  for (std::size_t size = 1; size < second.size(); ++size) {
    Write("k.ptx", first + second.substr(0, size));
    EXPECT_THAT(ErrorTextOf([&] { ReadKernels({Path("k.ptx")}); }), testing::HasSubstr("cut off"))
        << size;
  }
}

TEST(KernelNames, LackVersionsAndArchitecturesAlsoWhereTheyAreTooLongToDemangle) {
  const auto symbol = [](const std::string& scope, std::size_t type_bytes) {
    return fmt::format("_ZN3cub{0}{1}6ReduceINS_{0}{1}6PolicyE{2}{3}EEvv", scope.size(), scope,
                       type_bytes, std::string(type_bytes, 'x'));
  };
  for (const char* scope : {"CUB_300001_SM_800", "CUB_200802_SM_800_900", "ROCPRIM_400000_NS",
                            "THRUST_300001_SM_750_NS", "__4"}) {
    EXPECT_EQ(SignatureOf(symbol(scope, 1)), "cub::Reduce<cub::Policy, x>()");
    const std::string long_one = SignatureOf(symbol(scope, 2000));
    EXPECT_EQ(long_one, SignatureOf(symbol("CUB_300001_SM_860", 2000)));
    EXPECT_EQ(BareName(long_one), "Reduce");
  }
  EXPECT_EQ(SignatureOf(symbol("sm_80", 1)), "cub::sm_80::Reduce<cub::sm_80::Policy, x>()");
}

TEST_F(KernelFigures, DamageIsAnErrorThatNamesTheFileOrIsReadButNeverACrash) {
  SKIP_WITHOUT(Nvcc());
  SKIP_WITHOUT(kHipcc);
  std::mt19937 random(1);
  for (const fs::path& file :
       {Compile("k.fatbin", "-fatbin --no-compress -arch=sm_90 tight.cu", Nvcc()),
        Compile("k.co", "--genco -O3 --offload-arch=gfx90a tight.hip", kHipcc)}) {
    const std::string whole = ReadFile(file);
    for (int trial = 0; trial < 300; ++trial) {
      const bool is_cut = trial % 10 == 0;
      std::string bytes = whole.substr(0, is_cut ? random() % (whole.size() / 2) : whole.size());
      for (int i = 0; i < 40 && !is_cut; ++i)
        bytes[random() % bytes.size()] = static_cast<char>(random());
      Write("damaged", bytes);
      const std::string error = ErrorTextOf([&] {
        for (const Kernel& kernel : ReadKernels({Path("damaged")}).kernels)
          OccupancyOf(kernel, kernel.block_threads);
      });
      if (!is_cut && error == "(no error)") continue;
      ASSERT_THAT(error, testing::HasSubstr("damaged: its kernels cannot be read: ")) << trial;
    }
  }
}

}  // namespace
}  // namespace peakgate
