#pragma once

#include <array>

#include "models/kinds/registry.h"

namespace crosstile {

/// A config's own copy of each kind that one key can choose. The kinds' keys are bound to these
/// copies, so assigning a choice keeps their addresses.
template <typename Model>
class KindChoice {
public:
    explicit KindChoice(const Kinds<Model>& kinds) : kinds_(&kinds) {
        for (std::size_t each = 0; each < kinds.size(); ++each) {
            copies_.push_back(kinds.copy(each, kinds.at(each)));
        }
    }
    KindChoice(const KindChoice& other) { *this = other; }
    KindChoice& operator=(const KindChoice& other) {
        if (this == &other) {
            return *this;
        }
        if (std::exchange(kinds_, other.kinds_) != other.kinds_) {
            copies_.clear();
        }
        for (std::size_t each = 0; each < other.copies_.size(); ++each) {
            if (each < copies_.size()) {
                kinds_->assign(each, *copies_[each], *other.copies_[each]);
            } else {
                copies_.push_back(kinds_->copy(each, *other.copies_[each]));
            }
        }
        index = other.index;
        settled_ = other.settled_;
        return *this;
    }
    ~KindChoice() = default;

    [[nodiscard]] const std::vector<std::string>& names() const { return kinds_->names(); }
    template <typename Index>
    [[nodiscard]] Model& at(Index kind) {
        return *copies_.at(static_cast<std::size_t>(kind));
    }
    /// Fixes that kind with the values of its keys. The result lasts while any copy of this does.
    template <typename Index>
    const Model* settle(Index kind) {
        settled_ = kinds_->copy(static_cast<std::size_t>(kind), at(kind));
        return settled_.get();
    }
    /// Null before settle().
    [[nodiscard]] const Model* settled() const { return settled_.get(); }

    std::size_t index = 0;  ///< The choice, where no enumeration in the parameters holds it.

private:
    const Kinds<Model>* kinds_ = nullptr;
    std::vector<std::unique_ptr<Model>> copies_;
    std::shared_ptr<const Model> settled_;
};

/// A copy of `registry`, or for null, the built-in kinds.
std::shared_ptr<const Registry> shared_registry(const Registry* registry);

/// Every place at which a config chooses a kind.
struct ChosenKinds {
    struct Managers {
        explicit Managers(const Registry& registry)
            : noise(registry.noise_managers), bound(registry.bound_managers) {}

        KindChoice<NoiseManagerModel> noise;
        KindChoice<BoundManagerModel> bound;
    };

    ChosenKinds() : ChosenKinds(shared_registry(nullptr)) {}
    explicit ChosenKinds(std::shared_ptr<const Registry> kinds) : registry(std::move(kinds)) {}

    std::shared_ptr<const Registry> registry;
    KindChoice<TileModel> tile{registry->tiles};
    KindChoice<DacModel> dac{registry->dacs};
    KindChoice<AdcModel> adc{registry->adcs};
    Managers forward{*registry};
    Managers backward{*registry};
    Managers transfer{*registry};
    KindChoice<DeviceModel> device{registry->devices};
    KindChoice<DeviceModel> fast_device{registry->devices};
    std::string statistics_file = "none";
    std::string drift_kind = "none";
    std::shared_ptr<const DeviceModel> drift_model;
    KindChoice<OptimizerModel> optimizer{registry->optimizers};
    KindChoice<MemoryModel> local_buffer{registry->memories};
    KindChoice<MemoryModel> global_buffer{registry->memories};
    KindChoice<MemoryModel> optimizer_memory{registry->memories};
    KindChoice<MemoryModel> dram{registry->memories};
    KindChoice<NetworkModel> noc{registry->networks};
    KindChoice<NetworkModel> link{registry->networks};
};

struct Config;

/// Points the config's parameters at the kinds that it has chosen, and lets each check its keys.
/// Throws InputError.
void settle_kinds(Config& config);

}  // namespace crosstile
