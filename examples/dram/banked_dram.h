#pragma once

#include <tlm_utils/peq_with_get.h>
#include <tlm_utils/simple_target_socket.h>

#include <systemc>
#include <tlm>
#include <vector>

/// A DRAM with an open row in each bank, as a plain TLM-2.0 target with four phases. It knows
/// nothing of Crosstile. Rows are dealt to the banks in turn. Its times are made up for this
/// example.
class BankedDram : public sc_core::sc_module {
public:
    tlm_utils::simple_target_socket<BankedDram> socket{"socket"};
    long hits = 0;
    long conflicts = 0;  ///< Accesses that found another row open in their bank.

#if SC_VERSION_MAJOR < 3  // SystemC 3 deprecates the macro
    SC_HAS_PROCESS(BankedDram);
#endif
    BankedDram(const sc_core::sc_module_name& name, std::size_t banks)
        : sc_module(name), banks_(banks) {
        socket.register_nb_transport_fw(this, &BankedDram::receive);
        SC_THREAD(respond);
    }

private:
    using Time = sc_core::sc_time;

    struct Bank {
        sc_dt::uint64 row = ~sc_dt::uint64{0};
        Time free_at;
    };

    static constexpr sc_dt::uint64 row_bytes = 2048;

    tlm::tlm_sync_enum receive(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                               Time& delay) {
        if (phase == tlm::END_RESP) {
            response_ended_.notify(delay);
            return tlm::TLM_COMPLETED;
        }
        const sc_dt::uint64 row = payload.get_address() / row_bytes;
        Bank& bank = banks_[row % banks_.size()];
        const bool is_hit = bank.row == row;
        ++(is_hit ? hits : conflicts);
        const Time now = sc_core::sc_time_stamp();
        bank = {row,
                std::max(bank.free_at, now + delay) + (is_hit ? burst_ : burst_ + change_row_)};
        payload.acquire();
        ready_.notify(payload, bank.free_at + access_ - now);
        phase = tlm::END_REQ;
        delay += burst_;
        return tlm::TLM_UPDATED;
    }

    void respond() {
        while (true) {
            wait(ready_.get_event());
            while (tlm::tlm_generic_payload* payload = ready_.get_next_transaction()) {
                payload->set_response_status(tlm::TLM_OK_RESPONSE);
                tlm::tlm_phase phase = tlm::BEGIN_RESP;
                Time delay;
                if (socket->nb_transport_bw(*payload, phase, delay) == tlm::TLM_ACCEPTED) {
                    wait(response_ended_);
                }
                payload->release();
            }
        }
    }

    const Time burst_{1, sc_core::SC_NS};
    const Time access_{14, sc_core::SC_NS};
    const Time change_row_{28, sc_core::SC_NS};
    std::vector<Bank> banks_;
    tlm_utils::peq_with_get<tlm::tlm_generic_payload> ready_{"ready"};
    sc_core::sc_event response_ended_;
};
