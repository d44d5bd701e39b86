#include <boost/test/unit_test.hpp>
#include <list>
#include <set>

#include "tests/sim/cosim/rig.h"
#include "tests/support/child_process.h"

namespace crosstile::test {
namespace {

DECLARE_EXTENDED_PHASE(ignorable_phase);

/// The map as docs/registers.md gives it, written out apart from the table that the device uses.
struct MapRange {
    std::uint64_t begin;
    std::uint64_t end;
    bool is_writable;
};
constexpr std::array<MapRange, 9> mapped_ranges{{{0x000, 0x008, false},
                                                 {0x008, 0x010, true},
                                                 {0x010, 0x018, false},
                                                 {0x018, 0x020, true},
                                                 {0x020, 0x028, false},
                                                 {0x040, 0x09C, true},
                                                 {0x100, 0x130, false},
                                                 {0x200, 0x250, false},
                                                 {0x400, 0x600, false}}};

/// The error responses that the standard lets a target give; none if it has to succeed.
std::set<tlm::tlm_response_status> allowed_errors(const tlm::tlm_generic_payload& payload) {
    std::set<tlm::tlm_response_status> errors;
    const bool is_ignored = payload.get_command() == tlm::TLM_IGNORE_COMMAND;
    const unsigned length = is_ignored ? 1 : payload.get_data_length();
    for (unsigned byte = 0; byte < std::max(length, 1U); ++byte) {
        const std::uint64_t address = payload.get_address() + byte;
        const auto* range = std::find_if(
            mapped_ranges.begin(), mapped_ranges.end(),
            [&](const MapRange& each) { return each.begin <= address && address < each.end; });
        if (range == mapped_ranges.end() ||
            (payload.is_write() && payload.get_address() % 4 != 0)) {
            errors.insert(tlm::TLM_ADDRESS_ERROR_RESPONSE);
        } else if (payload.is_write() && !range->is_writable) {
            errors.insert(tlm::TLM_COMMAND_ERROR_RESPONSE);
        }
    }
    if (!is_ignored && (length == 0 || payload.get_streaming_width() < length ||
                        (payload.is_write() && length % 4 != 0))) {
        errors.insert(tlm::TLM_BURST_ERROR_RESPONSE);
    }
    if (!is_ignored && payload.get_byte_enable_ptr() != nullptr) {
        errors.insert(tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE);
    }
    return errors;
}

/// Sends random transactions by every transport, and ends responses in every allowed way, late.
class RandomInitiator : private tlm::tlm_mm_interface {
public:
    RandomInitiator(Rig& rig, unsigned seed) : rig_(rig), random_(seed) {
        rig.on_backward = [this](auto& payload, auto& phase, auto& delay) {
            return answer(payload, phase, delay);
        };
    }

    void send_one() {
        Transaction& transaction = make();
        transaction.acquire();
        sc_core::sc_time delay = some_time();
        if (const unsigned way = below(10); way == 0) {
            tlm::tlm_dmi dmi;
            wrong_responses += rig_.socket->get_direct_mem_ptr(transaction, dmi) ? 1 : 0;
            rig_.socket->transport_dbg(transaction);
            transaction.release();
        } else if (way < 4) {
            rig_.socket->b_transport(transaction, delay);
            judge(transaction);
            transaction.release();
        } else {
            send_request(transaction, delay);
        }
    }

    /// A phase that the base protocol forbids here.
    void send_illegal_phase() {
        Transaction& transaction = make();
        transaction.acquire();
        tlm::tlm_phase phase = std::array{tlm::END_REQ, tlm::BEGIN_RESP, tlm::END_RESP}[below(3)];
        sc_core::sc_time delay;
        rig_.socket->nb_transport_fw(transaction, phase, delay);
        transaction.release();
    }

    void idle(const sc_core::sc_time& time) {
        for (const sc_core::sc_time end = sc_core::sc_time_stamp() + time;
             sc_core::sc_time_stamp() < end;) {
            take_a_moment();
        }
    }
    void drain() {
        while (!live_.empty()) {
            take_a_moment();
        }
    }
    unsigned below(unsigned limit) { return random_() % limit; }

    std::map<std::string, int> responses;
    int wrong_responses = 0;

private:
    struct Transaction : tlm::tlm_generic_payload {
        using tlm_generic_payload::tlm_generic_payload;
        std::vector<unsigned char> bytes;
        std::array<unsigned char, 4> enables{0, 0xFF, 0, 0};
    };

    sc_core::sc_time some_time() {
        return {static_cast<double>(below(2) * below(12)), sc_core::SC_NS};
    }

    Transaction& make() {
        Transaction& transaction = live_.emplace_back(static_cast<tlm::tlm_mm_interface*>(this));
        const MapRange& range = mapped_ranges[below(mapped_ranges.size())];
        const std::uint64_t word =
            range.begin + std::uint64_t{4} * below((range.end - range.begin) / 4);
        const unsigned oddity = below(16);
        transaction.set_address(oddity == 0   ? UINT64_MAX - below(8)
                                : oddity == 1 ? below(0x700)
                                              : word);
        transaction.set_command(oddity == 2     ? tlm::TLM_IGNORE_COMMAND
                                : below(2) == 0 ? tlm::TLM_READ_COMMAND
                                                : tlm::TLM_WRITE_COMMAND);
        const unsigned length = oddity == 3 ? below(70) : oddity == 4 ? 8 : 4;
        transaction.bytes.resize(std::max(length, 1U));
        // Mostly small numbers, so that commands and sizes often mean something.
        for (std::size_t index = 0; index < length; ++index) {
            transaction.bytes[index] = static_cast<unsigned char>(oddity == 5      ? random_()
                                                                  : index % 4 == 0 ? below(7)
                                                                                   : 0);
        }
        if (word == CROSSTILE_REG_RESET && below(4) != 0) {
            transaction.bytes[0] = 0;
        }
        transaction.set_data_ptr(transaction.bytes.data());
        transaction.set_data_length(length);
        transaction.set_streaming_width(oddity == 6 ? 2 : std::max(length, 1U));
        transaction.set_byte_enable_ptr(oddity == 7 ? transaction.enables.data() : nullptr);
        transaction.set_byte_enable_length(oddity == 7 ? 4 : 0);
        return transaction;
    }

    void send_request(Transaction& transaction, sc_core::sc_time delay) {
        while (request_ != nullptr) {
            take_a_moment();
        }
        request_ = &transaction;
        tlm::tlm_phase phase = tlm::BEGIN_REQ;
        if (rig_.socket->nb_transport_fw(transaction, phase, delay) != tlm::TLM_ACCEPTED) {
            throw std::runtime_error("this initiator expects answers on the backward path");
        }
        if (below(8) == 0) {
            phase = ignorable_phase;
            rig_.socket->nb_transport_fw(transaction, phase, delay);
        }
    }

    tlm::tlm_sync_enum answer(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                              sc_core::sc_time& delay) {
        request_ = request_ == &payload ? nullptr : request_;
        if (phase != tlm::BEGIN_RESP) {
            return tlm::TLM_ACCEPTED;
        }
        judge(payload);
        const unsigned way = below(3);
        if (way == 0) {
            response_ = &payload;
            return tlm::TLM_ACCEPTED;
        }
        ended_.push_back(&payload);
        delay += some_time();
        phase = tlm::END_RESP;
        return way == 1 ? tlm::TLM_UPDATED : tlm::TLM_COMPLETED;
    }

    void take_a_moment() {
        sc_core::wait(1 + below(10), sc_core::SC_NS);
        if (response_ != nullptr && below(3) == 0) {
            tlm::tlm_phase phase = tlm::END_RESP;
            sc_core::sc_time delay = some_time();
            ended_.push_back(std::exchange(response_, nullptr));
            rig_.socket->nb_transport_fw(*ended_.back(), phase, delay);
        }
        for (tlm::tlm_generic_payload* payload : std::exchange(ended_, {})) {
            payload->release();
        }
    }

    void judge(const tlm::tlm_generic_payload& payload) {
        const auto errors = allowed_errors(payload);
        ++responses[payload.get_response_string()];
        wrong_responses += (errors.empty() ? payload.is_response_ok()
                                           : errors.contains(payload.get_response_status()))
                               ? 0
                               : 1;
    }

    // Not pooled, so that the sanitizer sees any later use.
    void free(tlm::tlm_generic_payload* payload) override {
        live_.remove_if([&](const Transaction& each) { return &each == payload; });
    }

    Rig& rig_;
    std::mt19937 random_;
    std::list<Transaction> live_;
    tlm::tlm_generic_payload* request_ = nullptr;
    tlm::tlm_generic_payload* response_ = nullptr;
    std::vector<tlm::tlm_generic_payload*> ended_;
};

/// Rounds of: a good job, with random traffic on top of it; then a job that must be right.
nlohmann::json random_traffic(unsigned seed) {
    sc_core::sc_report_handler::set_actions("/crosstile/protocol", sc_core::SC_DO_NOTHING);
    tlm::tlm_global_quantum::instance().set(sc_core::sc_time(seed % 3 * 500, sc_core::SC_NS));
    const TinyNetwork network;
    const auto image = network.compile("configs/ideal.yaml");
    AcceleratorOptions options = small_chip();
    options.dma_is_blocking = seed % 2 == 0;
    options.dma_burst_bytes = 5 + 7 * seed;
    Accelerator chip("chip", "configs/ideal.yaml", options);
    Rig rig("rig", chip, seed);
    rig.memory.offers_dmi = seed % 4 < 2;
    RandomInitiator initiator(rig, seed);
    int illegal_phases = 0;
    int wrong_jobs = 0;
    std::set<std::uint64_t> errors;
    rig.run([&](Rig&) {
        rig.load(image);
        for (int round = 0; round < 30; ++round) {
            rig.set_job(network.inputs);
            rig.start(round % 3 == 0 ? CROSSTILE_COMMAND_LOAD : CROSSTILE_COMMAND_INFER);
            for (int count = 0; count < 100; ++count) {
                initiator.send_one();
                errors.insert(rig.read(CROSSTILE_REG_ERROR));
                if (initiator.below(200) == 0) {
                    initiator.send_illegal_phase();
                    ++illegal_phases;
                }
                if (initiator.below(100) == 0) {
                    rig.memory.revoke_dmi();
                }
            }
            initiator.drain();
            while ((rig.read(CROSSTILE_REG_STATUS) & CROSSTILE_STATUS_BUSY) != 0) {
                initiator.idle(sc_core::sc_time(100, sc_core::SC_NS));
            }
            errors.insert(rig.read(CROSSTILE_REG_ERROR));
            const bool is_timing = rig.read(CROSSTILE_REG_MODE) != CROSSTILE_MODE_FUNCTIONAL;
            rig.write(CROSSTILE_REG_MODE, CROSSTILE_MODE_FUNCTIONAL);
            if (is_timing || (rig.read(CROSSTILE_REG_STATUS) & CROSSTILE_STATUS_LOADED) == 0) {
                rig.load(image);
            }
            wrong_jobs += rig.infer(network.inputs) == network.outputs ? 0 : 1;
        }
    });
    return {{"faults", rig.device_faults()},
            {"memory_faults", rig.dma_checker.target_faults},
            {"own_faults", rig.register_checker.initiator_faults.size()},
            {"warnings", sc_core::sc_report_handler::get_count("/crosstile/protocol")},
            {"illegal_phases", illegal_phases},
            {"wrong_responses", initiator.wrong_responses},
            {"wrong_jobs", wrong_jobs},
            {"responses", initiator.responses},
            {"errors", errors.size()},
            {"held", rig.register_checker.held_requests},
            {"dma", rig.dma_checker.completed}};
}

/// Breaks one rule, to show that the checker can fail.
class BrokenTarget : public sc_core::sc_module,
                     public tlm::tlm_fw_transport_if<>,
                     public tlm::tlm_bw_transport_if<>,
                     public tlm::tlm_mm_interface {
public:
    explicit BrokenTarget(const sc_core::sc_module_name& name) : sc_module(name) {
        initiator_.bind(*this);
        initiator_.bind(checker.from_initiator);
        target_.bind(*this);
        checker.to_target.bind(target_);
    }

    void send(int index, tlm::tlm_phase phase) {
        tlm::tlm_generic_payload& payload = payloads_[index];
        sc_core::sc_time delay;
        if (phase == tlm::BEGIN_REQ) {
            payload.set_mm(this);
            payload.acquire();
            payload.set_data_ptr(&byte_);
            payload.set_data_length(1);
            payload.set_streaming_width(1);
            initiator_->nb_transport_fw(payload, phase, delay);
        } else {
            payload.set_response_status(index == 0 ? tlm::TLM_INCOMPLETE_RESPONSE
                                                   : tlm::TLM_OK_RESPONSE);
            target_->nb_transport_bw(payload, phase, delay);
        }
    }

    ProtocolChecker checker{"checker"};

private:
    void b_transport(tlm::tlm_generic_payload&, sc_core::sc_time&) override {}
    tlm::tlm_sync_enum nb_transport_fw(tlm::tlm_generic_payload&, tlm::tlm_phase&,
                                       sc_core::sc_time&) override {
        return tlm::TLM_ACCEPTED;
    }
    tlm::tlm_sync_enum nb_transport_bw(tlm::tlm_generic_payload&, tlm::tlm_phase&,
                                       sc_core::sc_time&) override {
        return tlm::TLM_ACCEPTED;
    }
    unsigned transport_dbg(tlm::tlm_generic_payload&) override { return 0; }
    bool get_direct_mem_ptr(tlm::tlm_generic_payload&, tlm::tlm_dmi&) override { return false; }
    void invalidate_direct_mem_ptr(sc_dt::uint64, sc_dt::uint64) override {}
    void free(tlm::tlm_generic_payload*) override {}

    tlm::tlm_initiator_socket<> initiator_{"initiator"};
    tlm::tlm_target_socket<> target_{"target"};
    std::array<tlm::tlm_generic_payload, 2> payloads_;
    unsigned char byte_ = 0;
};

}  // namespace

BOOST_AUTO_TEST_CASE(random_traffic_keeps_the_base_protocol_and_leaves_the_device_usable) {
#ifdef __SANITIZE_ADDRESS__
    constexpr unsigned seeds = 3;  // each takes half a minute there
#else
    constexpr unsigned seeds = 12;
#endif
    for (unsigned seed = 1; seed <= seeds; ++seed) {
        const auto result = in_child_process([&] { return random_traffic(seed); });
        BOOST_TEST_INFO_SCOPE("seed " << seed << ": " << result.dump());
        BOOST_TEST(result["faults"].empty());
        BOOST_TEST(result["memory_faults"].empty());
        BOOST_TEST(result["wrong_responses"] == 0);
        BOOST_TEST(result["wrong_jobs"] == 0);
        BOOST_TEST(result["warnings"] == result["illegal_phases"]);
        // The traffic has to reach what it is meant to test.
        BOOST_TEST(result["own_faults"] > 0);
        BOOST_TEST(result["responses"].size() == 5U);
        BOOST_TEST(result["errors"] >= 3);
        BOOST_TEST(result["held"] > 100);
        BOOST_TEST(result["dma"] > 10);
    }
}

BOOST_AUTO_TEST_CASE(the_checker_notices_broken_rules) {
    const auto result = in_child_process([] {
        BrokenTarget pair("pair");
        sc_core::sc_start(1, sc_core::SC_NS);
        pair.send(0, tlm::BEGIN_REQ);
        pair.send(1, tlm::BEGIN_REQ);
        pair.send(0, tlm::BEGIN_RESP);
        pair.send(1, tlm::BEGIN_RESP);
        pair.send(1, tlm::END_REQ);
        return nlohmann::json::array({pair.checker.initiator_faults, pair.checker.target_faults});
    });
    BOOST_TEST(result[0] == nlohmann::json::array({"a request breaks the exclusion rule"}));
    BOOST_TEST(result[1] == nlohmann::json::array({"a response has no status",
                                                   "a response breaks the exclusion rule",
                                                   "a phase is out of order"}));
}

}  // namespace crosstile::test
