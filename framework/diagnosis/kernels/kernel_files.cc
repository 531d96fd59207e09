#include "diagnosis/kernels/kernel_files.h"

#include <fcntl.h>
#include <libelf.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <memory>
#include <tuple>

#include "core/system/error.h"
#include "core/system/text.h"
#include "diagnosis/binaries/fatbin.h"
#include "diagnosis/binaries/offload_bundle.h"
#include "diagnosis/kernels/device_code.h"

namespace peakgate {
namespace {

using ElfHandle = std::unique_ptr<Elf, int (*)(Elf*)>;

void ReadFatbinKernels(std::string_view bytes, KernelList& list) {
  const auto fatbins = ReadFatbins(bytes);
  if (!fatbins) throw Error("its CUDA code is damaged or in an unknown format");
  for (const Fatbin& fatbin : *fatbins) {
    for (const FatbinImage& image : fatbin) {
      if (image.kind == FatbinImage::Kind::kLinkTimeCode) {
        list.has_unfinished_code = true;
        continue;
      }
      const std::size_t first = list.kernels.size();
      const std::string code = Unpack(image.code);
      if (image.kind == FatbinImage::Kind::kPtx) {
        ReadPtx(code, image.target, list);
      } else if (code.starts_with(ELFMAG)) {
        ReadCubin(ElfFile::InMemory(code), image.target, list);
      } else {
        list.has_unfinished_code = true;
      }
      for (std::size_t i = first; i < list.kernels.size(); ++i) {
        list.kernels[i].for_debugging |= image.for_debugging;
      }
    }
  }
}

void ReadBundleKernels(std::string_view bytes, KernelList& list) {
  const auto bundles = ReadOffloadBundles(bytes);
  if (!bundles) throw Error("its HIP code is damaged or in an unknown format");
  for (const OffloadBundle& bundle : *bundles) {
    const std::string whole = Unpack(bundle.bytes);
    for (const BundleImage& image : bundle.images) {
      const std::string_view code = std::string_view(whole).substr(image.offset, image.size);
      if (code.starts_with(ELFMAG)) {
        ReadAmdCodeObject(ElfFile::InMemory(code), image.target, list);
      } else {
        list.has_unfinished_code = true;
      }
    }
  }
}

// With separable compilation a file holds its units as they were compiled and, once they have been
// linked, the result beside them.
class KernelFileReader {
 public:
  void ReadFile(const fs::path& path) {
    // Without O_NONBLOCK, a named pipe in the file's place would hang the open.
    const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    struct stat status {};
    if (!file || ::fstat(file.get(), &status) != 0) throw Error("{}", ErrnoText(errno));
    if (!S_ISREG(status.st_mode)) throw Error("it is not a regular file");
    if (status.st_size == 0) throw Error("it is empty");
    elf_version(EV_CURRENT);
    const ElfHandle elf(elf_begin(file.get(), ELF_C_READ_MMAP, nullptr), elf_end);
    if (!elf) throw Error("its header is damaged");
    if (elf_kind(elf.get()) != ELF_K_AR) return ReadBytes(BytesOf(elf));
    for (Elf_Cmd command = ELF_C_READ_MMAP; command != ELF_C_NULL;) {
      const ElfHandle member(elf_begin(file.get(), command, elf.get()), elf_end);
      if (!member) break;
      if (BytesOf(member).starts_with(ELFMAG)) ReadElf(ElfFile::InMemory(BytesOf(member)));
      command = elf_next(member.get());
    }
  }

  void AddTo(KernelList& list) {
    std::set<std::string_view> linked_symbols;
    for (const Kernel& kernel : final_.kernels) linked_symbols.insert(kernel.symbol);
    const auto is_linked = [&](const Kernel& unit) {
      return unit.form == Kernel::Form::kNative && linked_symbols.contains(unit.symbol);
    };
    const bool superseded =
        std::any_of(separate_.kernels.begin(), separate_.kernels.end(), is_linked) ||
        (separate_.kernels.empty() && !final_.kernels.empty());
    Append(final_, list);
    if (!superseded) Append(separate_, list);
  }

 private:
  static std::string_view BytesOf(const ElfHandle& elf) {
    std::size_t size = 0;
    const char* bytes = elf_rawfile(elf.get(), &size);
    return bytes == nullptr ? std::string_view() : std::string_view(bytes, size);
  }

  static void Append(KernelList& from, KernelList& to) {
    to.kernels.insert(to.kernels.end(), std::make_move_iterator(from.kernels.begin()),
                      std::make_move_iterator(from.kernels.end()));
    to.compilers.merge(from.compilers);
    to.has_unfinished_code |= from.has_unfinished_code;
  }

  void ReadElf(const ElfFile& image) {
    if (image.header().e_machine == EM_CUDA) return ReadCubin(image, "", final_);
    if (image.header().e_machine == EM_AMDGPU) return ReadAmdCodeObject(image, "", final_);
    for (const ElfSection& section : image.sections()) {
      if (section.header.sh_type == SHT_NOBITS) continue;
      if (section.name == ".nv_fatbin") ReadFatbinKernels(section.bytes, final_);
      if (section.name == "__nv_relfatbin") ReadFatbinKernels(section.bytes, separate_);
      if (section.name == ".hip_fatbin") ReadBundleKernels(section.bytes, final_);
      final_.has_unfinished_code |=
          section.name.starts_with(kBundleMagic) || section.name == ".llvm.offloading";
    }
  }

  void ReadBytes(std::string_view bytes) {
    if (bytes.starts_with(ELFMAG)) return ReadElf(ElfFile::InMemory(bytes));
    if (bytes.starts_with(kFatbinMagic)) return ReadFatbinKernels(bytes, final_);
    if (bytes.starts_with(kBundleMagic) || bytes.starts_with(kPackedBundleMagic)) {
      return ReadBundleKernels(bytes, final_);
    }
    if (bytes.starts_with("!<thin>")) throw Error("it is a thin archive; name its objects");
    if (bytes.substr(0, 4096).find(".target sm_") == std::string_view::npos) {
      throw Error("it is not a program, library, object, cubin, fatbin, PTX or code object");
    }
    // As nvcc wrote it, whatever a checkout has done to its line ends.
    ReadPtx(ReplaceAll(std::string(bytes), "\r\n", "\n") + "\n\n", "", final_);
  }

  KernelList final_;
  KernelList separate_;
};

}  // namespace

KernelList ReadKernels(const std::vector<fs::path>& files) {
  KernelList list;
  for (const fs::path& file : files) {
    KernelFileReader reader;
    try {
      reader.ReadFile(file);
    } catch (const Error& error) {
      throw Error("{}: its kernels cannot be read: {}", Printable(file.native()), error.what());
    }
    reader.AddTo(list);
  }
  std::vector<Kernel>& kernels = list.kernels;
  std::sort(kernels.begin(), kernels.end(), [](const Kernel& a, const Kernel& b) {
    return std::tie(a.symbol, a.target, a.code_hash) < std::tie(b.symbol, b.target, b.code_hash);
  });
  kernels.erase(std::unique(kernels.begin(), kernels.end()), kernels.end());
  return list;
}

KernelList RequireKernels(const fs::path& file) {
  KernelList list = ReadKernels({file});
  if (!list.kernels.empty()) return list;
  throw Error("{}: {}", Printable(file.native()),
              list.has_unfinished_code
                  ? "its GPU code is compiled only when it is linked or loaded (-dlto, -fgpu-rdc, "
                    "SPIR-V); name the linked program or shared library"
                  : "has no CUDA or HIP kernel");
}

}  // namespace peakgate
