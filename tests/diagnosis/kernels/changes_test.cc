// `peakgate kernels`, on what the real compilers make of an edit.

#include "diagnosis/kernels/kernel_workshop.h"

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
              Prints("0: note: LookUp changed: *stack bytes 32 to 256*Gemm<96> is gone*Product<96> "
                     "is new, and spills*0 regressions"));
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

TEST_F(KernelChanges, AFileWithoutKernelsIsAnError) {
  EXPECT_THAT(Kernels("absent"), Prints("2: *absent: its kernels cannot be read: No such file"));
  EXPECT_THAT(Kernels("sound.cu"), Prints("2: *sound.cu: *it is not a program, library, object"));
  Compile("host.o", "-c kernel.cc");
  EXPECT_THAT(Kernels("host.o"), Prints("2: *host.o: has no CUDA or HIP kernel"));
}

}  // namespace
}  // namespace peakgate
