#pragma once

#include <deque>
#include <functional>
#include <list>
#include <map>
#include <unordered_set>

#include "models/base/place.h"
#include "models/transport/unit.h"

namespace crosstile {

struct BridgeOptions {
    /// No transaction is longer than this, or crosses a multiple of it.
    unsigned transaction_bytes = 64;
    /// Widens every transaction to those multiples, for a target that takes only whole bursts.
    bool whole_transactions = false;
    /// The most transactions that may await their responses.
    unsigned most_open = 16;
    /// Added to every address. The memory's own addresses start at 0.
    std::uint64_t base_address = 0;
    /// A target that is silent for this long, with a transaction open, ends the run with an error.
    Seconds timeout{1e-3};
};

/// The target broke the base protocol, refused a transaction or never answered.
class BridgeError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// What a Bridge of any width does.
class BridgeBase : public sc_core::sc_module,
                   public tlm::tlm_bw_transport_if<>,
                   private tlm::tlm_mm_interface {
public:
#if SC_VERSION_MAJOR < 3  // SystemC 3 deprecates the macro
    SC_HAS_PROCESS(BridgeBase);
#endif

    /// One move of the machine.
    struct Move {
        Transfer transfer;
        LateAnswer answer;
        /// Gets when its first request went out and its last response came, before the answer.
        std::function<void(Ticks start, Ticks end)> on_end;
    };

    [[nodiscard]] const Place& place() const { return place_; }
    [[nodiscard]] const std::string& target_name() const { return target_name_; }
    /// How many the target has answered.
    [[nodiscard]] std::int64_t transactions() const { return transactions_; }

    /// For the machine. Moves are sent in the order in which they come.
    void carry(Move move);

protected:
    /// Throws std::invalid_argument for a place that is no memory, or for an option of 0.
    BridgeBase(const sc_core::sc_module_name& name, Place place, const BridgeOptions& options);

    void set_target_name(std::string name) { target_name_ = std::move(name); }
    virtual tlm::tlm_sync_enum forward(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                                       sc_core::sc_time& delay) = 0;

private:
    struct OpenMove {
        Move move;
        std::deque<std::pair<std::uint64_t, std::int64_t>> unsent;  ///< Addresses and lengths.
        std::int64_t open = 0;
        std::optional<Ticks> start;
    };
    struct Transaction : tlm::tlm_generic_payload {
        enum class State { requested, accepted, answered };

        std::vector<unsigned char> bytes;
        State state = State::requested;
        std::list<OpenMove>::iterator move;
    };
    /// What the target has announced for a later time.
    enum class News { request_ended, response_began, completed };

    tlm::tlm_sync_enum nb_transport_bw(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                                       sc_core::sc_time& delay) override;
    void invalidate_direct_mem_ptr(sc_dt::uint64 /*start*/, sc_dt::uint64 /*end*/) override {}
    void free(tlm::tlm_generic_payload* payload) override;

    void work();
    void time_out();
    void send_next(OpenMove& move);
    void hear(Transaction& transaction, const tlm::tlm_phase& phase, const sc_core::sc_time& delay);
    void expect(Transaction& transaction, News news, const sc_core::sc_time& delay);
    void act_on(Transaction& transaction, News news);
    void complete(Transaction& transaction);
    void fail(const std::exception_ptr& error);
    [[noreturn]] void refuse(const std::string& why) const;

    Place place_;
    BridgeOptions options_;
    std::string target_name_;
    KernelClock clock_;
    std::list<OpenMove> moves_;
    std::list<OpenMove>::iterator sending_ = moves_.end();  ///< The first with anything unsent.
    std::deque<Transaction> pool_;
    std::vector<Transaction*> spare_;
    std::unordered_set<const tlm::tlm_generic_payload*> open_;
    // The base protocol allows one request, and one response, to be under way.
    Transaction* requesting_ = nullptr;
    Transaction* responding_ = nullptr;
    std::multimap<sc_core::sc_time, std::pair<Transaction*, News>> expected_;
    std::int64_t transactions_ = 0;
    std::exception_ptr error_;
    sc_core::sc_event wake_;
    sc_core::sc_event silence_;
};

/// Lets a TLM-2.0 target stand in for one of the machine's memories. The target decides how long
/// each move takes, through the four phases of the base protocol. It gets real addresses and
/// lengths but no values: writes carry zeros, and what a read returns is dropped.
template <unsigned BusWidth = 32>
class Bridge : public BridgeBase {
public:
    Bridge(const sc_core::sc_module_name& name, Place place, const BridgeOptions& options = {})
        : BridgeBase(name, place, options) {
        socket_.bind(*this);
    }

    template <typename TargetSocket>
    void bind(TargetSocket& target) {
        socket_.bind(target);
        set_target_name(target.name());
    }

private:
    tlm::tlm_sync_enum forward(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                               sc_core::sc_time& delay) override {
        return socket_->nb_transport_fw(payload, phase, delay);
    }

    tlm::tlm_initiator_socket<BusWidth> socket_{"socket"};
};

}  // namespace crosstile
