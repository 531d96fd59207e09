// Stands in for libnvidia-ml. Its host is the one in the folder that it was copied to.

#include <dlfcn.h>

#include <cstdio>
#include <cstring>
#include <string>
#include <vector>

#include "machine/gpu/nvml_abi.h"
#include "machine/gpu/stand_ins/simulated_host.h"

// The names are NVIDIA's.
// NOLINTBEGIN(readability-identifier-naming)

namespace {

using peakgate::NvmlMemory;
using peakgate::NvmlMemory2;
using peakgate::NvmlPciInfo;
using peakgate::NvmlProcess;
using stand_in::Card;
using stand_in::Reading;

constexpr int kNotSupported = 3;
constexpr int kNotFound = 6;
constexpr int kInsufficientSize = 7;
constexpr int kFunctionNotFound = 13;
constexpr int kWrongStructVersion = 25;

stand_in::Host& TheHost() {
  static stand_in::Host& host = []() -> stand_in::Host& {
    Dl_info library{};
    ::dladdr(reinterpret_cast<void*>(&TheHost), &library);
    const std::string path = library.dli_fname;
    return stand_in::MapHost(path.substr(0, path.rfind('/')).c_str());
  }();
  return host;
}

// Last first: NVML's numbers need not be CUDA's.
std::vector<Card*> NvidiaCards() {
  std::vector<Card*> cards;
  for (int i = TheHost().card_count - 1; i >= 0; --i) {
    if (!TheHost().cards.at(i).is_amd) cards.push_back(&TheHost().cards.at(i));
  }
  return cards;
}

const Reading& ReadingOf(const Card* card) {
  return stand_in::IsInUse(*card) ? card->under_load : card->at_rest;
}

// Zero stands for what the card does not support.
int Give(unsigned value, unsigned* result) {
  *result = value;
  return value == 0 ? kNotSupported : 0;
}

int GiveText(const std::string& text, char* buffer, unsigned size) {
  if (text.size() >= size) return kInsufficientSize;
  std::memcpy(buffer, text.c_str(), text.size() + 1);
  return 0;
}

int GiveAddress(const stand_in::Text& own, NvmlPciInfo* pci) {
  *pci = {};
  std::string address = std::string("0000") + own.data();
  for (char& letter : address) letter = static_cast<char>(::toupper(letter));
  return GiveText(address, pci->address.data(), pci->address.size());
}

int GiveProcesses(const Card* card, bool graphics, unsigned* count, NvmlProcess* infos) {
  const unsigned room = *count;
  *count = 0;
  for (unsigned i = 0; i < card->process_count; ++i) {
    const stand_in::Process& process = card->processes.at(i);
    if (process.graphics != graphics) continue;
    if (*count < room) infos[*count] = {process.pid, process.memory_bytes, ~0U, ~0U};
    ++*count;
  }
  return *count > room ? kInsufficientSize : 0;
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

int nvmlInit_v2() { return TheHost().nvml_error; }
int nvmlShutdown() { return 0; }

int nvmlSystemGetDriverVersion(char* version, unsigned size) {
  return GiveText(TheHost().driver_version.data(), version, size);
}

int nvmlSystemGetCudaDriverVersion(int* version) {
  *version = TheHost().driver_api_version;
  return 0;
}

int nvmlDeviceGetCount_v2(unsigned* count) {
  *count = static_cast<unsigned>(NvidiaCards().size());
  return 0;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, Card** card) {
  *card = NvidiaCards().at(index);
  return 0;
}

int nvmlDeviceGetHandleByPciBusId_v2(const char* address, Card** found) {
  for (Card* card : NvidiaCards()) {
    *found = card;
    if (::strcasecmp(address, card->pci_address.data()) == 0) return 0;
  }
  return kNotFound;
}

int nvmlDeviceGetPciInfo_v3(Card* card, NvmlPciInfo* pci) {
  return GiveAddress(card->pci_address, pci);
}

int nvmlDeviceGetName(Card* card, char* name, unsigned size) {
  return GiveText(card->name.data(), name, size);
}

int nvmlDeviceGetUUID(Card* card, char* uuid, unsigned size) {
  return GiveText("GPU-" + std::to_string(card - TheHost().cards.data()) + "abcdef0-1234", uuid,
                  size);
}

int nvmlDeviceGetCudaComputeCapability(Card* card, int* major, int* minor) {
  const int capability = std::stoi(card->target.data() + 3);
  *major = capability / 10;
  *minor = capability % 10;
  return 0;
}

int nvmlDeviceGetMemoryBusWidth(Card* card, unsigned* bits) {
  return Give(card->memory_bus_bits, bits);
}

int nvmlDeviceGetMemoryInfo(Card* card, NvmlMemory* memory) {
  const unsigned long long used = card->used_bytes + card->reserved_bytes;
  *memory = {card->memory_bytes, card->memory_bytes - used, used};
  return 0;
}

int nvmlDeviceGetMemoryInfo_v2(Card* card, NvmlMemory2* memory) {
  if (TheHost().old_nvml) return kFunctionNotFound;
  if (memory->version != 0x2000028) return kWrongStructVersion;
  *memory = {memory->version, card->memory_bytes, card->reserved_bytes,
             card->memory_bytes - card->reserved_bytes - card->used_bytes, card->used_bytes};
  return 0;
}

int nvmlDeviceGetComputeMode(Card* card, int* mode) {
  *mode = card->compute_mode;
  return 0;
}

int nvmlDeviceGetMigMode(Card* card, unsigned* current, unsigned* pending) {
  *current = *pending = card->mig ? 1 : 0;
  return 0;
}

int nvmlDeviceGetUtilizationRates(Card* card, unsigned* rates) {
  const int percent = stand_in::BusyPercent(*card);
  if (percent < 0 || card->mig) return kNotSupported;
  rates[0] = percent;
  rates[1] = 1;
  return 0;
}

int nvmlDeviceGetClockInfo(Card* card, int kind, unsigned* mhz) {
  return Give(kind == 2 ? ReadingOf(card).memory_clock_mhz : ReadingOf(card).clock_mhz, mhz);
}

int nvmlDeviceGetMaxClockInfo(Card* card, int kind, unsigned* mhz) {
  return Give(kind == 2 ? card->max_memory_clock_mhz : card->max_clock_mhz, mhz);
}

int nvmlDeviceGetCurrentClocksThrottleReasons(Card* card, unsigned long long* reasons) {
  *reasons = ReadingOf(card).throttle_mask;
  return 0;
}

int nvmlDeviceGetCurrentClocksEventReasons(Card* card, unsigned long long* reasons) {
  return TheHost().old_nvml ? kFunctionNotFound
                            : nvmlDeviceGetCurrentClocksThrottleReasons(card, reasons);
}

int nvmlDeviceGetEnforcedPowerLimit(Card* card, unsigned* limit) {
  return Give(card->power_limit_milliwatts, limit);
}

int nvmlDeviceGetPowerManagementDefaultLimit(Card* card, unsigned* limit) {
  return Give(card->default_power_limit_milliwatts, limit);
}

int nvmlDeviceGetCurrPcieLinkGeneration(Card* card, unsigned* generation) {
  return Give(ReadingOf(card).link_generation, generation);
}

int nvmlDeviceGetCurrPcieLinkWidth(Card* card, unsigned* width) {
  return Give(ReadingOf(card).link_width, width);
}

int nvmlDeviceGetMaxPcieLinkGeneration(Card* card, unsigned* generation) {
  return Give(card->max_link_generation, generation);
}

int nvmlDeviceGetMaxPcieLinkWidth(Card* card, unsigned* width) {
  return Give(card->max_link_width, width);
}

int nvmlDeviceGetGpuMaxPcieLinkGeneration(Card* card, unsigned* generation) {
  return TheHost().old_nvml ? kFunctionNotFound : Give(card->card_max_link_generation, generation);
}

int nvmlDeviceGetNvLinkState(Card* card, unsigned link, unsigned* is_active) {
  if (link >= card->nvlinks) return kNotSupported;
  *is_active = card->nvlink_ends.at(link)[0] == 0 ? 0 : 1;
  return 0;
}

int nvmlDeviceGetNvLinkRemoteDeviceType(Card* card, unsigned link, unsigned* type) {
  *type = std::strcmp(card->nvlink_ends.at(link).data(), "switch") == 0 ? 2 : 0;
  return 0;
}

int nvmlDeviceGetNvLinkRemotePciInfo_v2(Card* card, unsigned link, NvmlPciInfo* pci) {
  return GiveAddress(card->nvlink_ends.at(link), pci);
}

int nvmlDeviceGetComputeRunningProcesses_v2(Card* card, unsigned* count, NvmlProcess* infos) {
  return GiveProcesses(card, false, count, infos);
}

// Only version 3 of this one, and no list for MPS: drivers differ in what they offer.
int nvmlDeviceGetGraphicsRunningProcesses_v3(Card* card, unsigned* count, NvmlProcess* infos) {
  return GiveProcesses(card, true, count, infos);
}

}  // extern "C"
#pragma GCC visibility pop

// NOLINTEND(readability-identifier-naming)
