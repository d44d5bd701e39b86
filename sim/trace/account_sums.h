#pragma once

#include "sim/trace/account.h"

// A shortcut takes the times of the work that it skips from work that was simulated, and its counts
// from elsewhere. These are the only functions that know which of an account's fields are which.

namespace crosstile {

/// Adds `weight` times the growth of each time from one account to another, with the transactions
/// and wake-ups. `from` may be an account that was never opened. Throws TimeOverflow if the clock
/// could not have counted the sum.
void add_times(Account& account, const Account& from, const Account& to, double weight);

/// Adds the counts, meters and bytes.
void add_work(Account& account, const Account& work);

}  // namespace crosstile
