#pragma once

#include <memory>

#include "sim/config/key.h"

namespace crosstile {

/// A table that shows `config`'s values, bound to a copy of it.
class ResolvedKeys {
public:
    explicit ResolvedKeys(const Config& config);
    ~ResolvedKeys();
    ResolvedKeys(const ResolvedKeys&) = delete;
    ResolvedKeys& operator=(const ResolvedKeys&) = delete;

    [[nodiscard]] const KeyTable& table() const;
    /// The copy. Assigning to it keeps the table bound.
    [[nodiscard]] Config& config();
    /// What the table wrote before it took the config's values.
    [[nodiscard]] const KeyValue& default_of(const Key& key) const;

private:
    friend class SpareTables;
    struct Bound;

    std::shared_ptr<SpareTables> spares_;
    std::unique_ptr<Bound> bound_;
};

/// Making a table takes milliseconds, and a report needs a dozen. So the copies of one config pass
/// theirs on through this.
std::shared_ptr<SpareTables> make_spare_tables();

}  // namespace crosstile
