// NVIDIA does not document the cubin. What is read here is checked against the reports of ptxas.

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <map>
#include <set>

#include "core/system/content_hash.h"
#include "core/system/error.h"
#include "diagnosis/kernels/device_code.h"
#include "elf/elf_file.h"

namespace peakgate {
namespace {

// The attributes of the .nv.info sections, which cuobjdump calls EIATTR_*.
enum class CubinAttribute : std::uint8_t {
  kMostThreads = 0x05,
  kRequiredThreads = 0x10,
  kFrameBytes = 0x11,
  kStackBytes = 0x12,  // with the frames of what it calls
  kMostRegisters = 0x1b,
  kRegisters = 0x2f,
  kToolkit = 0x37,
  kBarriers = 0x4c,
  kAnnotations = 0x55,
};

constexpr std::uint32_t kMostFigure = 1 << 30;

std::uint32_t NthWord(std::string_view bytes, std::size_t index) {
  return ValueAt<std::uint32_t>(bytes, index * 4).value_or(0);
}

// An unknown figure, such as the stack of a recursion, has every bit set.
int NthFigure(std::string_view bytes, std::size_t index) {
  return NthWord(bytes, index) > kMostFigure ? 0 : static_cast<int>(NthWord(bytes, index));
}

// Each is a format, an attribute, and two bytes that hold the value or the length of what follows.
template <typename Visit>
void VisitAttributes(std::string_view info, const Visit& visit) {
  constexpr char kWithLength = 4;
  while (info.size() >= 4) {
    const std::size_t length = info[0] == kWithLength ? *ValueAt<std::uint16_t>(info, 2) : 0;
    if (4 + length > info.size()) throw Error("a cubin's attributes are cut off");
    visit(static_cast<CubinAttribute>(info[1]),
          info[0] == kWithLength ? info.substr(4, length) : info.substr(2, 2));
    info.remove_prefix(4 + length);
  }
}

// The annotations give the place of each instruction that spills or refills. Its bits give the
// direction and the width. Before sm_70, instructions have 8 bytes, and since then 16.
void AddSpills(std::string_view annotations, std::string_view code, int capability,
               Kernel& kernel) {
  Spills& spills = *kernel.spills;
  constexpr std::uint32_t kSpillOrRefill = 1;
  for (std::size_t i = 0; NthWord(annotations, i) == kSpillOrRefill; i += 2) {
    const std::uint64_t at = NthWord(annotations, i + 1);
    const std::uint64_t low = ValueAt<std::uint64_t>(code, at).value_or(0);
    const std::uint64_t high = ValueAt<std::uint64_t>(code, at + 8).value_or(0);
    const bool is_store = capability < 70 ? low >> 52 == 0xef5 : (low & 0xff0) == 0x380;
    const std::uint64_t width = (capability < 70 ? low >> 48 : high >> 9) & 7;
    (is_store ? spills.stored_bytes : spills.loaded_bytes) += width == 6 ? 16 : width == 5 ? 8 : 4;
    if (!is_store && kernel.array_loads > 0) --kernel.array_loads;
  }
}

// The instructions that load from local memory. Before sm_70, every fourth word is no instruction.
int CountLocalLoads(std::string_view code, int capability) {
  int loads = 0;
  for (std::size_t at = 0; at + 8 <= code.size(); at += capability < 70 ? 8 : 16) {
    const std::uint64_t low = ValueAt<std::uint64_t>(code, at).value_or(0);
    if (capability < 70 ? at % 32 != 0 && low >> 51 == 0xef40 >> 3 : (low & 0xfff) == 0x983)
      ++loads;
  }
  return loads;
}

// What a function uses of CUDA's own library, where that takes stack. Sine, cosine and tangent
// keep an array there, which only huge arguments touch, and printf its arguments.
struct LibraryUse {
  bool float_trigonometry = false;
  bool double_trigonometry = false;
  bool prints = false;

  void NoteFunction(std::string_view symbol) {
    double_trigonometry |=
        symbol.find("__internal_trig_reduction_slowpathd") != std::string_view::npos;
    prints |= symbol == "vprintf";
  }

  // That for floats is inlined, and shows by the argument from which it takes the slow path.
  void NoteCodeOrConstants(std::string_view bytes) {
    constexpr auto kHugeArgument = std::bit_cast<std::uint32_t>(105615.0F);
    for (std::size_t i = 0; i < bytes.size() / 4 && !float_trigonometry; ++i) {
      float_trigonometry = NthWord(bytes, i) == kHugeArgument;
    }
  }

  void Add(const LibraryUse& other) {
    float_trigonometry |= other.float_trigonometry;
    double_trigonometry |= other.double_trigonometry;
    prints |= other.prints;
  }

  int StackBytesOf(const Kernel& kernel) const {
    const int trigonometry = (float_trigonometry ? 32 : 0) + (double_trigonometry ? 40 : 0);
    // The arguments of printf have any size, but the kernel never reads them.
    if (prints && (kernel.array_loads == 0 || trigonometry > 0)) return kernel.stack_bytes;
    return std::min(trigonometry, kernel.stack_bytes);
  }
};

struct CubinFunction {
  Kernel kernel;
  LibraryUse library;
  int most_registers = 255;
  std::vector<std::uint32_t> callees;  // by symbol
};

class CubinReader {
 public:
  CubinReader(const ElfFile& cubin, const std::string& target)
      : cubin_(&cubin), symbols_(cubin.SymbolTable()) {
    const Elf64_Ehdr& header = cubin.header();
    constexpr int kFirstNewLayout = 8;
    const int shift = header.e_ident[EI_ABIVERSION] < kFirstNewLayout ? 0 : 8;
    capability_ = static_cast<int>(header.e_flags >> shift & 0xff);
    FindFunctions(target.empty() ? fmt::format("sm_{}", capability_) : target);
    for (const ElfSection& section : cubin.sections()) {
      if (section.name == ".nv.info") ReadFigures(section.bytes);
      if (section.name == ".nv.callgraph") ReadCalls(section.bytes);
      const auto owner = by_section_.find(section.header.sh_info);
      if (owner == by_section_.end()) continue;
      if (section.name.starts_with(".nv.info.")) {
        ReadOwnAttributes(section.bytes, cubin.sections()[owner->first].bytes, *owner->second);
      }
      if (section.name.starts_with(".nv.constant2.")) {
        owner->second->library.NoteCodeOrConstants(section.bytes);
      }
      if (section.name.starts_with(".nv.shared.")) {
        owner->second->kernel.needs.shared_bytes = OwnSharedBytes(section.header.sh_size);
      }
    }
  }

  void AddTo(KernelList& list) const {
    for (const auto& [symbol, function] : functions_) {
      const bool is_entry = function.kernel.form == Kernel::Form::kNative;
      if (is_entry || !is_linked()) list.kernels.push_back(Finished(symbol));
    }
    if (toolkit_ > 0)
      list.compilers.insert(fmt::format("CUDA {}.{}", toolkit_ / 10, toolkit_ % 10));
  }

 private:
  bool is_linked() const { return cubin_->header().e_type != ET_REL; }

  // A function that was compiled into its caller shares that one's section, and is part of it.
  void FindFunctions(const std::string& target) {
    constexpr unsigned kEntryFlag = 0x10;
    const bool for_debugging = !cubin_->Section(".nv_debug_info_reg_sass").empty();
    for (std::uint32_t i = 0; i < symbols_.size(); ++i) {
      const Elf64_Sym& entry = symbols_[i].entry;
      if (ELF64_ST_TYPE(entry.st_info) != STT_FUNC || entry.st_shndx >= cubin_->sections().size()) {
        continue;
      }
      const ElfSection& code = cubin_->sections()[entry.st_shndx];
      if (!code.name.starts_with(".text.") || entry.st_value != 0) continue;
      const bool is_entry = (entry.st_other & kEntryFlag) != 0;
      // Older cubins keep the registers and the barriers in the section's header.
      const KernelNeeds needs{.registers = static_cast<int>(code.header.sh_info >> 24),
                              .barriers = static_cast<int>(code.header.sh_flags >> 20 & 0x7f)};
      functions_[i] = {{.symbol = std::string(symbols_[i].name),
                        .target = target,
                        .form = is_entry ? Kernel::Form::kNative : Kernel::Form::kFunction,
                        .needs = needs,
                        .array_loads = CountLocalLoads(code.bytes, capability_),
                        .spills = Spills(),
                        .for_debugging = for_debugging,
                        .code_bytes = code.bytes.size(),
                        .code_hash = HashText(code.bytes)}};
      functions_[i].library.NoteCodeOrConstants(code.bytes);
      by_section_[entry.st_shndx] = &functions_[i];
    }
    for (const auto& [name, entry] : symbols_) {
      const auto owner = by_section_.find(entry.st_shndx);
      if (owner != by_section_.end()) owner->second->library.NoteFunction(name);
    }
  }

  void ReadFigures(std::string_view info) {
    VisitAttributes(info, [&](CubinAttribute attribute, std::string_view value) {
      const auto found = functions_.find(NthWord(value, 0));
      if (found == functions_.end()) return;
      Kernel& kernel = found->second.kernel;
      if (attribute == CubinAttribute::kRegisters) {
        kernel.needs.registers = std::min(NthFigure(value, 1), 1024);
      }
      if (attribute == CubinAttribute::kFrameBytes || attribute == CubinAttribute::kStackBytes) {
        kernel.stack_bytes = std::max(kernel.stack_bytes, NthFigure(value, 1));
      }
    });
  }

  void ReadOwnAttributes(std::string_view info, std::string_view code, CubinFunction& function) {
    Kernel& kernel = function.kernel;
    VisitAttributes(info, [&](CubinAttribute attribute, std::string_view value) {
      const int number = ValueAt<std::uint16_t>(value, 0).value_or(0);
      if (attribute == CubinAttribute::kMostThreads ||
          attribute == CubinAttribute::kRequiredThreads) {
        const auto side = [&](std::size_t i) { return std::min(NthFigure(value, i), 1024); };
        kernel.block_threads = side(0) * side(1) * side(2);
      }
      if (attribute == CubinAttribute::kMostRegisters) function.most_registers = number;
      if (attribute == CubinAttribute::kBarriers) kernel.needs.barriers = number & 0xff;
      if (attribute == CubinAttribute::kToolkit) toolkit_ = number;
      if (attribute == CubinAttribute::kAnnotations) {
        AddSpills(value, code, capability_, kernel);
      }
    });
  }

  // Pairs of caller and callee, between marks that are below zero.
  void ReadCalls(std::string_view graph) {
    for (std::size_t i = 0; i < graph.size() / 4; i += 2) {
      const auto caller = functions_.find(NthWord(graph, i));
      const std::uint32_t callee = NthWord(graph, i + 1);
      if (caller == functions_.end() || callee >= symbols_.size()) continue;
      caller->second.callees.push_back(callee);
      caller->second.library.NoteFunction(symbols_[callee].name);
    }
  }

  // From sm_90 on, linking adds the kibibyte that the driver reserves in each block.
  int OwnSharedBytes(std::uint64_t section_bytes) const {
    const int reserve = is_linked() && capability_ >= 90 ? 1024 : 0;
    const auto bytes = static_cast<int>(std::min<std::uint64_t>(section_bytes, kMostFigure));
    return bytes >= reserve ? bytes - reserve : bytes;
  }

  // A linked kernel takes in the functions that it calls.
  Kernel Finished(std::uint32_t symbol) const {
    constexpr int kFirstToolkitThatMarksSpills = 126;
    const CubinFunction& function = functions_.at(symbol);
    Kernel kernel = function.kernel;
    LibraryUse library = function.library;
    std::set<std::uint32_t> seen = {symbol};
    std::set<std::string> hashes;
    for (auto open = is_linked() ? function.callees : std::vector<std::uint32_t>();
         !open.empty();) {
      const auto callee = functions_.find(open.back());
      open.pop_back();
      if (callee == functions_.end() || !seen.insert(callee->first).second) continue;
      const Kernel& part = callee->second.kernel;
      kernel.spills->stored_bytes += part.spills->stored_bytes;
      kernel.spills->loaded_bytes += part.spills->loaded_bytes;
      kernel.array_loads += part.array_loads;
      kernel.code_bytes += part.code_bytes;
      library.Add(callee->second.library);
      hashes.insert(part.code_hash);
      open.insert(open.end(), callee->second.callees.begin(), callee->second.callees.end());
    }
    for (const std::string& hash : hashes) kernel.code_hash = HashText(kernel.code_hash + hash);
    kernel.library_stack_bytes = library.StackBytesOf(kernel);
    kernel.at_register_limit = kernel.needs.registers >= function.most_registers;
    if (toolkit_ < kFirstToolkitThatMarksSpills && kernel.stack_bytes > 0 &&
        kernel.spills->Weight() == 0) {
      kernel.spills.reset();
    }
    return kernel;
  }

  const ElfFile* cubin_;
  std::vector<ElfSymbolEntry> symbols_;
  int capability_ = 0;                                // 90 for sm_90
  int toolkit_ = 0;                                   // 126 for CUDA 12.6
  std::map<std::uint32_t, CubinFunction> functions_;  // by symbol
  std::map<std::uint32_t, CubinFunction*> by_section_;
};

}  // namespace

void ReadCubin(const ElfFile& cubin, const std::string& target, KernelList& list) {
  CubinReader(cubin, target).AddTo(list);
}

}  // namespace peakgate
