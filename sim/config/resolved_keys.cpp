#include "sim/config/resolved_keys.h"

#include <mutex>

namespace crosstile {

struct ResolvedKeys::Bound {
    explicit Bound(std::shared_ptr<const Registry> registry)
        : config(blank_config(std::move(registry))), table(config) {
        for (const Key& key : table.keys()) {
            defaults.emplace(&key, key.value());
        }
    }

    Config config;
    KeyTable table;
    std::unordered_map<const Key*, KeyValue> defaults;
};

class SpareTables {
public:
    /// Null if there is none.
    std::unique_ptr<ResolvedKeys::Bound> take() {
        const std::lock_guard lock(mutex_);
        return std::move(spare_);
    }
    void keep(std::unique_ptr<ResolvedKeys::Bound> bound) {
        bound->config.spare_tables.reset();  // or this would own itself
        const std::lock_guard lock(mutex_);
        spare_ = std::move(bound);
    }

private:
    std::mutex mutex_;
    std::unique_ptr<ResolvedKeys::Bound> spare_;
};

std::shared_ptr<SpareTables> make_spare_tables() { return std::make_shared<SpareTables>(); }

ResolvedKeys::ResolvedKeys(const Config& config)
    : spares_(config.spare_tables ? config.spare_tables : make_spare_tables()),
      bound_(spares_->take()) {
    if (!bound_ || bound_->config.kinds.registry != config.kinds.registry) {
        bound_ = std::make_unique<Bound>(config.kinds.registry);
    }
    bound_->config = config;
}

ResolvedKeys::~ResolvedKeys() { spares_->keep(std::move(bound_)); }

const KeyTable& ResolvedKeys::table() const { return bound_->table; }

Config& ResolvedKeys::config() { return bound_->config; }

const KeyValue& ResolvedKeys::default_of(const Key& key) const { return bound_->defaults.at(&key); }

}  // namespace crosstile
