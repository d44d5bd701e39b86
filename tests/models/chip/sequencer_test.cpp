#include "models/chip/sequencer.h"

#include <boost/test/unit_test.hpp>

#include "tests/support/child_process.h"

namespace crosstile::test {
namespace {

struct DeafProbe : Probe {
    ResourceId add_resource(ResourceKind /*kind*/, const std::string& /*name*/) override {
        return 0;
    }
    void emit(const Event& /*event*/) override {}
};

struct DeafListener : CommandListener {
    void on_done(Command& /*command*/) override {}
};

/// Ends every request at one time, whenever it comes.
struct FixedEnd : Unit {
    FixedEnd(const sc_core::sc_module_name& name, Probe& probe, Ticks time)
        : Unit(name, probe), end(time) {}

    std::optional<Ticks> serve(tlm::tlm_generic_payload& /*payload*/, Envelope& envelope,
                               Ticks /*arrival*/) override {
        envelope.tail = end;
        return end;
    }

    Ticks end;
    UnitPort port{"port", *this};
};

Ticks end_after_two_units(Ticks first_end, Ticks second_end) {
    return in_child_process([&] {
        DeafProbe probe;
        DeafListener listener;
        FixedEnd first("first", probe, first_end);
        FixedEnd second("second", probe, second_end);
        Sequencer sequencer("sequencer");
        const Path path{{&first.port}, {&second.port}};
        sequencer.issue(sequencer.allocate(), path, listener);
        sc_core::sc_start();
        sequencer.rethrow_error();
        return sequencer.last_active();
    });
}

}  // namespace

BOOST_AUTO_TEST_CASE(a_unit_may_take_no_time_but_not_less) {
    BOOST_TEST(end_after_two_units(100, 100) == 100U);
    BOOST_CHECK_EXCEPTION(end_after_two_units(100, 99), std::runtime_error, [](const auto& error) {
        return std::string(error.what()).find("before it had arrived") != std::string::npos;
    });
}

}  // namespace crosstile::test
