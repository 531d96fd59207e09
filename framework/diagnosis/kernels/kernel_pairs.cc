#include "diagnosis/kernels/kernel_pairs.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>
#include <tuple>

#include "diagnosis/kernels/kernel_names.h"

namespace peakgate {
namespace {

using Fate = KernelPair::Fate;

// What two kernels may have in common, from the most to the least.
enum Likeness { kIdentity, kAllButTuning, kTemplate, kAllButName, kLikenesses };

struct KernelName {
  std::string shown;
  std::array<std::string, kLikenesses> keys;  // empty for one that it has with no other
};

using KernelNames = std::map<std::string_view, KernelName>;  // by symbol

KernelNames NameKernels(std::initializer_list<const KernelList*> lists) {
  std::map<std::string_view, std::string> signatures;  // by symbol
  std::set<std::string_view> overloaded;
  for (const KernelList* list : lists) {
    std::map<std::string_view, std::string_view> by_name;
    for (const Kernel& kernel : list->kernels) {
      const auto [known, is_new] = signatures.try_emplace(kernel.symbol);
      if (is_new) known->second = SignatureOf(kernel.symbol);
      const std::string_view name = WithoutParameters(known->second);
      if (by_name.emplace(name, known->second).first->second != known->second) {
        overloaded.insert(name);
      }
    }
  }
  KernelNames names;
  for (const auto& [symbol, signature] : signatures) {
    std::string_view name = WithoutParameters(signature);
    if (overloaded.contains(name)) name = signature;
    names[symbol] = {std::string(name),
                     {WithoutLambdaNumbers(name), WithoutTuning(name), std::string(BareName(name)),
                      std::string(AfterBareName(signature))}};
  }
  return names;
}

struct Candidate {
  const Kernel* code;
  const KernelName* name;
  bool is_settled = false;

  NamedKernel Named() const { return {code, name->shown}; }
};

using Candidates = std::vector<Candidate*>;

struct AlikeKernels {
  Candidates before;
  Candidates after;
};

// Whatever their symbols are.
bool IsSameCode(const Kernel& a, const Kernel& b) {
  if (a.code_hash != b.code_hash) return false;
  Kernel renamed = a;
  renamed.symbol = b.symbol;
  return renamed == b;
}

bool IsLighter(const Candidate* a, const Candidate* b) {
  const auto load = [](const Kernel& kernel) {
    return std::tuple(kernel.for_debugging, kernel.spills.value_or(Spills()).Weight(),
                      kernel.stack_bytes, kernel.needs.registers, kernel.needs.shared_bytes);
  };
  return load(*a->code) < load(*b->code);
}

double DistanceBetween(const Kernel& a, const Kernel& b) {
  const auto apart = [](auto x, auto y) { return std::abs(std::log1p(x) - std::log1p(y)); };
  return apart(a.code_bytes, b.code_bytes) + apart(a.needs.registers, b.needs.registers) +
         (a.target == b.target ? 0 : 1);
}

// Keeps one for each of the others: the one that resembles it most.
void KeepNearest(Candidates& many, const Candidates& others) {
  if (many.size() <= others.size()) return;
  auto next = many.begin();
  for (const Candidate* other : others) {
    const auto is_nearer = [&](const Candidate* a, const Candidate* b) {
      return DistanceBetween(*a->code, *other->code) < DistanceBetween(*b->code, *other->code);
    };
    std::iter_swap(next, std::min_element(next, many.end(), is_nearer));
    ++next;
  }
  many.erase(next, many.end());
}

Candidates Unsettled(Candidates candidates) {
  std::erase_if(candidates, [](const Candidate* one) { return one->is_settled; });
  return candidates;
}

class KernelPairing {
 public:
  KernelPairing(const KernelList& before, const KernelList& after)
      : names_(NameKernels({&before, &after})),
        before_(CandidatesOf(before)),
        after_(CandidatesOf(after)) {
    PairAlike(kIdentity, Fate::kChanged);
    SettleTargets();
    PairAlike(kAllButTuning, Fate::kChanged);
    PairAlike(kTemplate, Fate::kReplaced);
    SettleNewInstances();
    PairAlike(kAllButName, Fate::kReplaced);
    for (Candidate& old : before_) {
      if (!old.is_settled) pairs_.push_back({Fate::kGone, old.Named(), {}});
    }
    for (Candidate& now : after_) {
      if (!now.is_settled) pairs_.push_back({Fate::kNew, {}, now.Named()});
    }
  }

  std::vector<KernelPair> TakePairs() { return std::move(pairs_); }

 private:
  std::vector<Candidate> CandidatesOf(const KernelList& list) const {
    std::vector<Candidate> candidates;
    candidates.reserve(list.kernels.size());
    for (const Kernel& kernel : list.kernels) {
      candidates.push_back({&kernel, &names_.at(kernel.symbol)});
    }
    return candidates;
  }

  // By key, then by architecture.
  std::map<std::string_view, std::map<std::string, AlikeKernels>> Groups(Likeness likeness) {
    std::map<std::string_view, std::map<std::string, AlikeKernels>> groups;
    const auto group_of = [&](const Candidate& one) -> AlikeKernels& {
      return groups[one.name->keys.at(likeness)][ArchitectureOf(*one.code)];
    };
    for (Candidate& old : before_) group_of(old).before.push_back(&old);
    for (Candidate& now : after_) group_of(now).after.push_back(&now);
    groups.erase("");
    return groups;
  }

  void Settle(Fate fate, Candidate* old, Candidate* now) {
    const auto settled = [](Candidate* one) {
      if (one == nullptr) return NamedKernel();
      one->is_settled = true;
      return one->Named();
    };
    pairs_.push_back({fate, settled(old), settled(now)});
  }

  void PairSameCode(const AlikeKernels& group, Likeness likeness, Fate fate) {
    const Candidates after = Unsettled(group.after);
    for (Candidate* old : Unsettled(group.before)) {
      const auto same = std::find_if(after.begin(), after.end(), [&](const Candidate* now) {
        return !now->is_settled && IsSameCode(*old->code, *now->code);
      });
      if (same == after.end()) continue;
      old->is_settled = (*same)->is_settled = true;
      if (likeness != kIdentity) Settle(fate, old, *same);
    }
  }

  void PairAlike(Likeness likeness, Fate fate) {
    for (const auto& [key, architectures] : Groups(likeness)) {
      for (const auto& [architecture, group] : architectures) {
        PairSameCode(group, likeness, fate);
        Candidates before = Unsettled(group.before);
        Candidates after = Unsettled(group.after);
        KeepNearest(before, after);
        KeepNearest(after, before);
        std::stable_sort(before.begin(), before.end(), IsLighter);
        std::stable_sort(after.begin(), after.end(), IsLighter);
        for (std::size_t i = 0; i < before.size(); ++i) Settle(fate, before[i], after[i]);
      }
    }
  }

  // Each unit that uses a kernel holds a copy, and sm_90a is a second one beside sm_90.
  void SettleCopies(const AlikeKernels& group) {
    const auto is_lambda = [](const Candidate* one) {
      return one->name->shown.find("{lambda") != std::string::npos ||
             one->name->shown != one->name->keys[kIdentity];
    };
    if (std::any_of(group.before.begin(), group.before.end(), is_lambda) ||
        std::any_of(group.after.begin(), group.after.end(), is_lambda)) {
      return;
    }
    for (Candidate* old : group.before) old->is_settled = true;
    Candidate* heaviest = *std::max_element(group.before.begin(), group.before.end(), IsLighter);
    for (Candidate* now : Unsettled(group.after)) {
      now->is_settled = true;
      if (!HasCodeOf(group.before, *now)) Settle(Fate::kReplaced, heaviest, now);
    }
  }

  static bool HasCodeOf(const Candidates& candidates, const Candidate& one) {
    return std::any_of(candidates.begin(), candidates.end(),
                       [&](const Candidate* other) { return IsSameCode(*other->code, *one.code); });
  }

  // Of the kernels that both builds have.
  void SettleTargets() {
    for (const auto& [key, architectures] : Groups(kIdentity)) {
      bool is_known = false;
      bool is_kept = false;
      for (const auto& [architecture, group] : architectures) {
        is_known |= !group.before.empty();
        is_kept |= !group.after.empty();
      }
      if (!is_known || !is_kept) continue;
      for (const auto& [architecture, group] : architectures) {
        if (group.after.empty()) {
          for (Candidate* old : group.before) Settle(Fate::kLostTarget, old, nullptr);
        } else if (group.before.empty()) {
          for (Candidate* now : group.after) Settle(Fate::kNewTarget, nullptr, now);
        } else {
          SettleCopies(group);
        }
      }
    }
  }

  void SettleNewInstances() {
    for (const Likeness likeness : {kAllButTuning, kTemplate}) {
      for (const auto& [key, architectures] : Groups(likeness)) {
        for (const auto& [architecture, group] : architectures) {
          if (group.before.empty()) continue;
          for (Candidate* now : Unsettled(group.after)) SettleNewInstance(*now, group.before);
        }
      }
    }
  }

  void SettleNewInstance(Candidate& now, const Candidates& siblings) {
    if (!AfterBareName(now.name->shown).starts_with('<')) return;
    now.is_settled = true;
    // Code that the old build holds has been accepted.
    if (HasCodeOf(siblings, now)) return Settle(Fate::kNew, nullptr, &now);
    const Candidate& heaviest = **std::max_element(siblings.begin(), siblings.end(), IsLighter);
    const bool differs_in_tuning =
        heaviest.name->keys[kAllButTuning] == now.name->keys[kAllButTuning] &&
        heaviest.name->keys[kIdentity] != now.name->keys[kIdentity];
    pairs_.push_back(
        {Fate::kNewInstance, differs_in_tuning ? heaviest.Named() : NamedKernel(), now.Named()});
  }

  KernelNames names_;
  std::vector<Candidate> before_;
  std::vector<Candidate> after_;
  std::vector<KernelPair> pairs_;
};

}  // namespace

std::map<std::string, std::vector<const Kernel*>> KernelsByName(const KernelList& list) {
  const KernelNames names = NameKernels({&list});
  std::map<std::string, std::vector<const Kernel*>> kernels;
  for (const Kernel& kernel : list.kernels) {
    kernels[names.at(kernel.symbol).shown].push_back(&kernel);
  }
  return kernels;
}

std::vector<KernelPair> PairKernels(const KernelList& before, const KernelList& after) {
  return KernelPairing(before, after).TakePairs();
}

}  // namespace peakgate
