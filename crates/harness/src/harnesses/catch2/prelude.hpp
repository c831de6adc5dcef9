// iron puts this before each source of a Catch2 project that it builds for live pairs.
//
// Catch2 spends about two seconds of every process on measuring the clock, in the function template
// measure_environment. The macro matches only that template's definition, because a call has
// `<Clock>` before its parentheses. It gives the template a body that answers at once, and leaves
// the old body to a function that nothing calls.
//
// The answer is a resolution of 250 ns and a cost of nothing. Catch2 makes each sample a thousand
// times the resolution, so both sides get samples of the same length.
#ifndef IRON_CATCH2_PRELUDE
#define IRON_CATCH2_PRELUDE
#pragma GCC system_header

struct IronAnyValue {
    template <typename Value> IronAnyValue(const Value &) {}
};

#define measure_environment()                                                            \
    measure_environment() {                                                              \
        return {{std::chrono::nanoseconds(250), {}}, {std::chrono::nanoseconds(0), {}}}; \
    }                                                                                    \
    template <typename Clock> ::IronAnyValue iron_replaced_measure_environment()

#endif
