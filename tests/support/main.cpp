#include <boost/test/unit_test.hpp>

// The SystemC library needs this symbol even in a program that has its own main.
extern "C" int sc_main(int argc, char** argv) {
    return boost::unit_test::unit_test_main([] { return true; }, argc, argv);
}

int main(int argc, char** argv) { return sc_main(argc, argv); }
