#include "sim/run/trials.h"

#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <thread>

#include "sim/run/timing_run.h"

namespace crosstile {
namespace {

class TrialProcess {
public:
    explicit TrialProcess(const std::function<TrialResult()>& trial) {
        std::array<int, 2> ends{};
        if (pipe(ends.data()) != 0) {
            throw std::system_error(errno, std::generic_category(), "cannot simulate a mapping");
        }
        process_ = fork();
        if (process_ == 0) {
            answer_and_exit(trial, ends[1]);
        }
        const int error = errno;
        close(ends[1]);
        pipe_ = ends[0];
        if (process_ < 0) {
            close(pipe_);
            throw std::system_error(error, std::generic_category(), "cannot simulate a mapping");
        }
    }
    ~TrialProcess() {
        close(pipe_);
        while (waitpid(process_, nullptr, 0) < 0 && errno == EINTR) {
        }
    }
    TrialProcess(const TrialProcess&) = delete;
    TrialProcess& operator=(const TrialProcess&) = delete;

    /// Waits for it.
    [[nodiscard]] std::optional<TrialResult> result() const {
        Answer answer;
        ssize_t size = 0;
        do {
            size = read(pipe_, &answer, sizeof(answer));
        } while (size < 0 && errno == EINTR);
        if (size != sizeof(answer) || answer.fault[0] != 0) {
            throw std::runtime_error(
                std::string("simulating a mapping failed: ") +
                (size == sizeof(answer) ? answer.fault.data() : "its process ended early"));
        }
        return answer.is_refused ? std::nullopt : std::optional(answer.result);
    }

private:
    struct Answer {
        TrialResult result;
        bool is_refused = false;
        std::array<char, 256> fault{};
    };

    [[noreturn]] static void answer_and_exit(const std::function<TrialResult()>& trial,
                                             int pipe_end) {
        Answer answer;
        try {
            // The parent's kernel may hold other modules, or be running.
            sc_core::sc_curr_simcontext = new sc_core::sc_simcontext;
            answer.result = trial();
        } catch (const InputError&) {
            answer.is_refused = true;
        } catch (const std::exception& error) {
            std::string_view(error.what()).copy(answer.fault.data(), answer.fault.size() - 1);
        }
        _exit(write(pipe_end, &answer, sizeof(answer)) == sizeof(answer) ? 0 : 1);
    }

    pid_t process_ = -1;
    int pipe_ = -1;
};

}  // namespace

std::vector<std::optional<TrialResult>> run_trials(
    const MappingProblem& problem, const std::vector<const Mapping*>& mappings,
    const RunOptions& options, const std::filesystem::path& profile,
    const std::function<void(double share)>& on_progress) {
    const std::size_t at_once = std::clamp(std::thread::hardware_concurrency(), 1U, 4U);
    std::vector<std::optional<TrialResult>> results;
    std::deque<TrialProcess> running;
    while (results.size() < mappings.size()) {
        while (running.size() < at_once && results.size() + running.size() < mappings.size()) {
            const Mapping& mapping = *mappings[results.size() + running.size()];
            running.emplace_back([&] {
                const Bill bill = time_mapping(
                    problem.graph, problem.config, options,
                    {.platform = {.ends_process = true}, .profile = profile, .mapping = &mapping});
                return TrialResult{bill.latency, bill.energy.sum()};
            });
        }
        results.push_back(running.front().result());
        running.pop_front();
        if (on_progress) {
            on_progress(static_cast<double>(results.size()) / static_cast<double>(mappings.size()));
        }
    }
    return results;
}

}  // namespace crosstile
