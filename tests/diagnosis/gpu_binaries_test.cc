#include <zlib.h>
#include <zstd.h>

#include "diagnosis/binaries/gpu_code.h"
#include "elf/elf_file.h"
#include "example_gpus.h"
#include "machine/gpu/stand_ins/stand_in_host.h"
#include "workshop.h"

namespace peakgate {
namespace {

constexpr std::string_view kPtxKernel =
    ".version 8.0\n.target sm_80\n.address_size 64\n.visible .entry k() { ret; }\n";

class GpuBinaries : public testing::Test, public Workshop {
 protected:
  Facts On(const std::string& file, const std::string& gpu,
           const std::string& features = "") const {
    Facts facts = FactsWithGpu(gpu, features);
    facts.program = Inspect(file).program;
    return facts;
  }

  // The real tool, over stand-ins for NVML and sysfs.
  std::vector<std::string> DoctorOn(const GpuDevice& gpu, const std::string& file,
                                    Variables variables = {}) const {
    const StandInHost host(gpu);
    variables.merge(host.variables());
    std::vector<std::string> ids;
    for (const Json& finding : SeriousFindings(file, variables))
      ids.push_back(finding.value("id", ""));
    return ids;
  }

  // From PTX, which spares nvcc its headers.
  ModuleFacts ModuleOfFatbin(const std::string& flags) const {
    Compile("kernel.fatbin", "--fatbin kernel.ptx " + flags, kNvcc);
    ModuleFacts module;
    ReadCudaCode(ReadFile(Path("kernel.fatbin")), module);
    return module;
  }
};

// In the layout of Clang 19 and later, which Debian's hipcc is too old to write.
std::string PackedBundle(std::string_view bundle, std::uint16_t version, bool zstd) {
  std::string packed(bundle.size() + 1024, '\0');
  uLongf size = packed.size();
  if (zstd) {
    size = ZSTD_compress(packed.data(), size, bundle.data(), bundle.size(), 1);
  } else {
    ::compress(reinterpret_cast<Bytef*>(packed.data()), &size,
               reinterpret_cast<const Bytef*>(bundle.data()), bundle.size());
  }
  std::string header = "CCOB";
  const auto add = [&](std::uint64_t value, std::size_t bytes) {
    header.append(reinterpret_cast<const char*>(&value), bytes);
  };
  const std::size_t width = version == 3 ? 8 : 4;
  add(version, 2);
  add(zstd ? 1 : 0, 2);
  if (version > 1) add(16 + 2 * width + size, width);
  add(bundle.size(), width);
  add(0, 8);
  return header + packed.substr(0, size);
}

TEST_F(GpuBinaries, NvccProgramForTuringOnlyOnAnH100) {
  SKIP_WITHOUT(kNvcc);
  Write("app.cu", R"(__global__ void Twice(float* x) { x[threadIdx.x] *= 2; }
                     int main() { Twice<<<1, 1>>>(nullptr); })");
  Compile("app.o", "-c app.cu -arch=sm_75", kNvcc);
  // Linking with nvcc adds code without kernels for this architecture. It must not count.
  Compile("app", "app.o -arch=sm_90", kNvcc);
  Execute("strip", "app");
  EXPECT_THAT(DoctorOn(DatasheetGpu("H100"), "app"), ElementsAre("gpu-arch-mismatch"));
  EXPECT_THAT(DoctorOn(DatasheetGpu("Tesla T4"), "app"), IsEmpty());
  EXPECT_THAT(FirstText(On("app", "sm_90")),
              AllOf(StartsWith("app has GPU code for compute_75 and sm_75 only"),
                    HasSubstr("JIT-compiled"), HasSubstr("-arch=sm_90")));
  EXPECT_THAT(FirstText(On("app", "sm_70")), HasSubstr("cannot run"));

  Facts old_driver = On("app", "sm_75");
  old_driver.gpus.stacks[0].driver_api_version = "10.2";
  EXPECT_THAT(FirstText(old_driver), HasSubstr("serves CUDA up to 10.2"));
}

TEST_F(GpuBinaries, FatbinsAreReadHoweverTheyAreCompressed) {
  SKIP_WITHOUT(kNvcc);
  Write("kernel.ptx", kPtxKernel);
  for (const char* packing : {"--no-compress", "-Xfatbin=-compress-all"}) {
    EXPECT_THAT(ModuleOfFatbin(fmt::format("-gencode=arch=compute_80,code=[sm_86,compute_80] "
                                           "-gencode=arch=compute_90a,code=sm_90a {}",
                                           packing))
                    .gpu_code.at(0)
                    .targets,
                ElementsAre("compute_80", "sm_86", "sm_90a"));
  }
  const std::string fatbin = ReadFile(Path("kernel.fatbin"));
  for (std::size_t size = 1; size < fatbin.size(); size += 13) {
    ModuleFacts module;
    ReadCudaCode(fatbin + fatbin.substr(0, size), module);
    ASSERT_TRUE(module.gpu_code.empty() && module.notes.size() == 1) << size;
  }
}

TEST_F(GpuBinaries, DeviceDebugBuildIsUnoptimisedAndLineNumbersAreNot) {
  SKIP_WITHOUT(kNvcc);
  Write("kernel.ptx", kPtxKernel);
  Facts facts = FactsWithGpu("sm_80");
  facts.program.modules = {ModuleOfFatbin("-arch=sm_80 -G")};
  EXPECT_THAT(FirstText(facts), HasSubstr("is compiled with -G"));
  facts.program.modules = {ModuleOfFatbin("-arch=sm_80 -lineinfo")};
  EXPECT_THAT(IdsOf(facts), IsEmpty());
}

TEST_F(GpuBinaries, HipLibraryForGfx90aOnAVega) {
  SKIP_WITHOUT(kHipcc);
  Write("kernel.hip",
        "#include <hip/hip_runtime.h>\n__global__ void Twice(float* x) { *x *= 2; }\n");
  Compile("libk.so", "kernel.hip -shared -fPIC -O2 --offload-arch=gfx90a:xnack-", kHipcc);
  EXPECT_THAT(DoctorOn(DatasheetGpu("Radeon RX Vega 56"), "libk.so"),
              ElementsAre("gpu-arch-mismatch"));
  EXPECT_THAT(DoctorOn(DatasheetGpu("Instinct MI250X"), "libk.so"), IsEmpty());
  EXPECT_THAT(FirstText(On("libk.so", "gfx900")),
              AllOf(HasSubstr("gfx90a:xnack- only"), HasSubstr("--offload-arch=gfx900")));
  EXPECT_THAT(IdsOf(On("libk.so", "gfx90a", "sramecc+:xnack+")), ElementsAre("gpu-arch-mismatch"));
  EXPECT_THAT(IdsOf(On("libk.so", "gfx90a", "sramecc+:xnack-")), IsEmpty());

  const std::string bundle(ElfFile(Path("libk.so")).Section(".hip_fatbin"));
  for (const int version : {1, 2, 3}) {
    const std::string packed = PackedBundle(bundle, version, version > 1);
    ModuleFacts module;
    ReadHipCode(fmt::format("{0}{1}{0}", packed, std::string(99, '\0')), module);
    ASSERT_EQ(module.gpu_code.size(), 1) << version;
    EXPECT_THAT(module.gpu_code[0].targets, ElementsAre("gfx90a:xnack-"));
    EXPECT_EQ(module.gpu_code[0].units, 2);
  }
  ModuleFacts newer;
  ReadHipCode(PackedBundle(bundle, 4, true), newer);
  EXPECT_THAT(newer.notes, ElementsAre(HasSubstr("GPU architectures were not read")));
}

TEST_F(GpuBinaries, DoctorFindsAHiddenOrOccupiedCardWithoutABinary) {
  GpuDevice gpu = DatasheetGpu("Tesla T4");
  EXPECT_THAT(DoctorOn(gpu, "", {{"CUDA_VISIBLE_DEVICES", ""}}), ElementsAre("gpu-unavailable"));
  gpu.before.memory_used_bytes = 318 << 20;
  EXPECT_THAT(DoctorOn(gpu, ""), ElementsAre("gpu-occupied"));
}

TEST_F(GpuBinaries, DoctorDoesNotBlameAmdCardsThatTheJobWasNotGiven) {
  GpuFacts facts = HostWith(std::vector(3, DatasheetGpu("Instinct MI250X")));
  for (const int other : {0, 2}) {
    facts.devices[other].before.utilization = 0.9;
    facts.devices[other].before.memory_used_bytes = std::uint64_t{30} << 30;
  }
  const StandInHost host(facts);
  EXPECT_THAT(SeriousFindings("", host.variables()), Not(IsEmpty()));
  fs::remove(host.root() / "sys/class/kfd/kfd/topology/nodes/1/properties");  // as under Slurm
  fs::remove(host.root() / "dev/dri/renderD130");                             // as in a container
  EXPECT_THAT(SeriousFindings("", host.variables()), IsEmpty());
}

TEST_F(GpuBinaries, ProgramBuiltAgainstAnotherCudnn) {
  Compile("libcudnn.so.1", "kernel.cc -shared -fPIC -O2 -Wl,-soname,libcudnn.so.1");
  Compile("app", "main.cc -O2 libcudnn.so.1 -Wl,-rpath,$ORIGIN");
  EXPECT_THAT(IdsOf(On("app", "sm_90")), IsEmpty());
  fs::rename(Path("libcudnn.so.1"), Path("libcudnn.so.2"));
  EXPECT_THAT(FirstText(On("app", "sm_90")),
              StartsWith("app needs libcudnn.so.1, which is not found; libcudnn.so.2 is another"));
}

}  // namespace
}  // namespace peakgate
