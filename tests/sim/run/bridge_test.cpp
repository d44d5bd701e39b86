#include "models/fabric/bridge.h"

#include <tlm_utils/simple_target_socket.h>

#include "tests/sim/run/in_process.h"
#include "tests/support/random_network.h"

namespace crosstile::test {
namespace {

enum class Manner {
    four_phases,
    skips_end_of_request,
    completes_at_once,
    responds_in_the_call,
    // The rest are faults.
    silent,
    refuses,
    ends_request_twice,
    responds_twice_at_once
};

/// Takes one request at a time, and answers it after a microsecond. It never stops ticking.
class ScriptedTarget : public sc_core::sc_module {
public:
    tlm_utils::simple_target_socket<ScriptedTarget> socket{"socket"};
    nlohmann::json seen = nlohmann::json::array();

    SC_HAS_PROCESS(ScriptedTarget);
    ScriptedTarget(const sc_core::sc_module_name& name, Manner manner)
        : sc_module(name), manner_(manner) {
        socket.register_nb_transport_fw(this, &ScriptedTarget::receive);
        SC_THREAD(answer);
        SC_METHOD(tick);
    }

private:
    tlm::tlm_sync_enum receive(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                               sc_core::sc_time& delay) {
        if (phase == tlm::END_RESP) {
            return tlm::TLM_COMPLETED;
        }
        seen.push_back({payload.is_write(), payload.get_address(), payload.get_data_length()});
        payload.set_response_status(manner_ == Manner::refuses ? tlm::TLM_ADDRESS_ERROR_RESPONSE
                                                               : tlm::TLM_OK_RESPONSE);
        if (manner_ == Manner::completes_at_once || manner_ == Manner::responds_in_the_call) {
            delay += service_;
            phase = tlm::BEGIN_RESP;
            return manner_ == Manner::completes_at_once ? tlm::TLM_COMPLETED : tlm::TLM_UPDATED;
        }
        waiting_ = &payload;
        came_.notify(delay);
        return tlm::TLM_ACCEPTED;
    }

    void send(tlm::tlm_generic_payload& payload, tlm::tlm_phase phase) {
        sc_core::sc_time delay;
        socket->nb_transport_bw(payload, phase, delay);
    }

    void answer() {
        while (manner_ != Manner::silent) {
            wait(came_);
            tlm::tlm_generic_payload& payload = *waiting_;
            wait(service_);
            if (manner_ != Manner::skips_end_of_request) {
                send(payload, tlm::END_REQ);
            }
            if (manner_ == Manner::responds_twice_at_once) {
                wait(came_);
                send(*waiting_, tlm::BEGIN_RESP);
            }
            send(payload, manner_ == Manner::ends_request_twice ? tlm::END_REQ : tlm::BEGIN_RESP);
        }
    }

    void tick() { next_trigger(100, sc_core::SC_US); }

    const sc_core::sc_time service_{1, sc_core::SC_US};
    Manner manner_;
    tlm::tlm_generic_payload* waiting_ = nullptr;
    sc_core::sc_event came_;
};

constexpr Place first_dram{Place::Kind::dram, 0};

nlohmann::json bridged(OwnRun run, Manner manner, Place place = first_dram,
                       const BridgeOptions& options = {}) {
    return in_child_process([&] {
        ScriptedTarget target("target", manner);
        Bridge<> bridge("bridge", place, options);
        bridge.bind(target.socket);
        run.hooks.platform.bridges = {&bridge};
        nlohmann::json report = run.report();
        report["seen"] = target.seen;
        return report;
    });
}

}  // namespace

BOOST_AUTO_TEST_CASE(a_bridged_target_times_the_moves_in_any_manner_that_the_protocol_allows,
                     *boost::unit_test::tolerance(1e-9)) {
    // 128 bytes come in and 64 go out, as three transactions in turn, and nothing else overlaps
    // them.
    const OwnRun run{.settings = "dram.latency=0 dram.bandwidth=1e24"};
    const auto instant = run.in_child();
    for (const Manner manner : {Manner::four_phases, Manner::skips_end_of_request,
                                Manner::completes_at_once, Manner::responds_in_the_call}) {
        const auto report = bridged(run, manner);
        BOOST_TEST(report["seen"] ==
                   nlohmann::json({{false, 0, 64}, {false, 64, 64}, {true, 128, 64}}));
        BOOST_TEST(total(report, "latency_s") == total(instant, "latency_s") + 3e-6);
        BOOST_TEST(total(report, "energy_by_component_j.dram") ==
                   192 * report["config"]["dram.byte_energy"].get<double>());
    }
}

BOOST_AUTO_TEST_CASE(a_bridge_cuts_and_widens_transactions_as_its_options_say) {
    const auto seen = [](bool is_whole) {
        return bridged({}, Manner::four_phases, first_dram,
                       {.transaction_bytes = 256,
                        .whole_transactions = is_whole,
                        .base_address = 200})["seen"];
    };
    BOOST_TEST(seen(false) ==
               nlohmann::json({{false, 200, 56}, {false, 256, 72}, {true, 328, 64}}));
    BOOST_TEST(seen(true) ==
               nlohmann::json({{false, 0, 256}, {false, 256, 256}, {true, 256, 256}}));
}

BOOST_AUTO_TEST_CASE(a_bridged_memory_sees_every_byte_within_its_own_addresses) {
    for (unsigned seed = 0; seed < 6; ++seed) {
        const Place place{seed % 3 == 0   ? Place::Kind::dram
                          : seed % 3 == 1 ? Place::Kind::local_buffer
                                          : Place::Kind::optimizer_memory};
        const char* memory = seed % 3 == 0   ? "dram"
                             : seed % 3 == 1 ? "local_buffer"
                                             : "optimizer_memory";
        const OwnRun run{.config = "ttv2",
                         .yaml = RandomNetwork(seed).yaml,
                         .settings = "cluster.tiles=4096",
                         .options = {.task = Task::training, .batch = 2, .steps = 2}};
        const auto plain = run.in_child();
        const auto report =
            bridged(run, Manner::completes_at_once, place, {.transaction_bytes = 4096});
        const auto& use = plain["total"]["memory"][memory];
        std::array<std::int64_t, 2> bytes{};
        std::int64_t end = 0;
        for (const auto& access : report["seen"]) {
            bytes.at(access[0].get<bool>() ? 1 : 0) += access[2].get<std::int64_t>();
            end = std::max(end, access[1].get<std::int64_t>() + access[2].get<std::int64_t>());
        }
        BOOST_TEST_CONTEXT("seed " << seed) {
            BOOST_TEST(bytes[0] == use["read_bytes"]);
            BOOST_TEST(bytes[1] == use["written_bytes"]);
            BOOST_TEST(end <=
                       use[seed % 3 == 2 ? "capacity_bytes" : "used_bytes"].get<std::int64_t>());
            for (const char* count : {"forward.matvecs", "backward.digital_ops", "update.pulses"}) {
                BOOST_TEST(total(report, count) == total(plain, count));
            }
        }
    }
}

BOOST_AUTO_TEST_CASE(a_bridge_turns_the_steady_state_off) {
    const OwnRun run{.options = {.steps = 2000}};
    BOOST_TEST(run.in_child()["steady_state"]["detected"] == true);
    const auto report = bridged(run, Manner::completes_at_once);
    BOOST_TEST(report["steady_state"]["detected"] == false);
    BOOST_TEST(report["seen"].size() == 3 * 2000U);
}

// The label keeps it from the address sanitizer, which loses track of the main stack once a SystemC
// thread has run, and then takes an exception's stale frames for an overflow.
BOOST_AUTO_TEST_CASE(a_target_that_breaks_the_protocol_or_never_answers_is_named,
                     *boost::unit_test::label("slow")) {
    for (const auto& [manner, fault] :
         {std::pair{Manner::silent, "has not answered the read of 64 bytes at 0x0"},
          {Manner::refuses, "TLM_ADDRESS_ERROR_RESPONSE"},
          {Manner::ends_request_twice, "END_REQ out of turn"},
          {Manner::responds_twice_at_once, "before the END_RESP"}}) {
        check_error([manner = manner] { bridged({}, manner); }, {"target.socket", fault});
    }
}

BOOST_AUTO_TEST_CASE(a_bridge_that_nothing_uses_is_a_warning) {
    const auto report = bridged({}, Manner::silent, {Place::Kind::dram, 3});
    BOOST_TEST(
        report["warnings"] ==
        nlohmann::json({"the bridge bridge has no effect, since nothing uses the dram of chip 3"}));
}

}  // namespace crosstile::test
