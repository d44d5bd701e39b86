#include "crosstile/simulate.h"

#include <cstdlib>
#include <iostream>
#include <systemc>

#include "sim/cli/command.h"
#include "sim/io/input_error.h"
#include "sim/io/text.h"

namespace crosstile {
namespace {

/// SystemC would print to standard output, into the report.
void report_to_standard_error(const sc_core::sc_report& report,
                              const sc_core::sc_actions& actions) {
    if ((actions & sc_core::SC_DISPLAY) != 0) {
        std::cerr << sc_core::sc_report_compose_message(report) << "\n";
    }
    sc_core::sc_report_handler::default_handler(
        report, actions & ~sc_core::sc_actions{sc_core::SC_DISPLAY});
}

int fail(const char* message, int status) {
    std::cerr << "error: " << printable(message) << "\n";
    return status;
}

}  // namespace

int run_simulate(int count, char** words, const Extensions& extensions) {
    try {
        sc_core::sc_report_handler::set_handler(report_to_standard_error);
        if (const auto arguments = parse_arguments(count, words)) {
            std::cout << run_command(*arguments, extensions);
        }
        return std::cout.flush() ? 0 : fail("cannot write to standard output", 1);
    } catch (const InputError& error) {
        return fail(error.what(), 2);
    } catch (const std::bad_alloc&) {
        return fail("out of memory", 1);
    } catch (const std::exception& error) {
        return fail(error.what(), 1);
    }
}

}  // namespace crosstile
