#include "common/parallel.hpp"

#include <omp.h>

#include <atomic>
#include <exception>

#ifndef _WIN32
#include <pthread.h>
#endif

namespace phasecast {
namespace {

// GNU OpenMP waits for ever, in a forked child, for threads that only the parent has.
std::atomic<bool> forked{false};
#ifndef _WIN32
[[maybe_unused]] const int watching_forks = pthread_atfork(nullptr, nullptr, [] { forked = true; });
#endif

struct Abandoned {};

}  // namespace

int thread_count(const Execution& execution) {
    if (forked) return 1;
    return execution.threads > 0 ? execution.threads : omp_get_max_threads();
}

void parallel_for(Index count, Index chunk, const Execution& execution,
                  const std::function<void(Index, Index, const Execution&)>& body) {
    const Index chunks = (count + chunk - 1) / chunk;
    const int threads = thread_count(execution);
    const int team = static_cast<int>(std::min<Index>(threads, chunks));
    std::atomic<Index> next{0};
    std::atomic<bool> failed{false};
    std::exception_ptr failure;

    const auto work = [&](bool is_caller) {
        Index current = 0;
        const auto monitor = [&](double share) {
            if (failed) throw Abandoned{};
            if (is_caller)
                execution.report((static_cast<double>(current) + share) / static_cast<double>(chunks));
        };
        const Execution inner{team > 1 ? 1 : threads, monitor, execution.simd};
        try {
            while ((current = next++) < chunks) {
                inner.report(0);
                body(current * chunk, std::min(count, (current + 1) * chunk), inner);
            }
        } catch (...) {
            if (!failed.exchange(true)) failure = std::current_exception();
        }
    };

    if (team > 1) {
#pragma omp parallel num_threads(team)
        work(omp_get_thread_num() == 0);
    } else {
        work(true);
    }
    if (failure) std::rethrow_exception(failure);
}

}  // namespace phasecast
