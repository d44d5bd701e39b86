#include "sim/io/free_memory.h"

#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>

#include "sim/io/quantity_text.h"
#include "sim/io/text.h"

namespace crosstile {
namespace {

/// Containers and batch systems set this, on the process's own group or on one above it.
double control_group_limit() {
    double limit = HUGE_VAL;
    std::ifstream groups("/proc/self/cgroup");
    for (std::string line; std::getline(groups, line);) {
        const std::vector<std::string> fields = split(line, ':');
        if (fields.size() != 3 || !(fields[1].empty() || fields[1] == "memory")) {
            continue;
        }
        const char* name = fields[1].empty() ? "memory.max" : "memory.limit_in_bytes";
        for (auto group = std::filesystem::path(fields[2]).relative_path();;
             group = group.parent_path()) {
            if (double bytes = 0;
                std::ifstream(std::filesystem::path("/sys/fs/cgroup") / fields[1] / group / name) >>
                bytes) {
                limit = std::min(limit, bytes);
            }
            if (group.empty()) {
                break;
            }
        }
    }
    return limit;
}

double physical_limit() {
    struct sysinfo computer {};
    if (sysinfo(&computer) != 0) {
        return HUGE_VAL;
    }
    const double unit = computer.mem_unit;
    return std::min(unit * static_cast<double>(computer.totalram), control_group_limit()) +
           unit * static_cast<double>(computer.totalswap);
}

double process_limit(int resource) {
    rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(resource, &limit);
    return limit.rlim_cur == RLIM_INFINITY ? HUGE_VAL : static_cast<double>(limit.rlim_cur);
}

}  // namespace

void require_memory(const MemoryNeed& need, const Origin& origin, const std::string& subject,
                    const std::string& advice) {
    double mapped = 0;
    double resident = 0;
    double data = 0;
    double unused = 0;
    std::ifstream("/proc/self/statm") >> mapped >> resident >> unused >> unused >> unused >> data;
    const auto page = static_cast<double>(sysconf(_SC_PAGESIZE));
    const auto check = [&](double bytes, double limit, const char* whose) {
        if (bytes > limit) {
            throw InputError(origin,
                             fmt::format("{} needs about {} of memory, but {} {}{}", subject,
                                         format_quantity(bytes, Dimension::size), whose,
                                         format_quantity(limit, Dimension::size), advice));
        }
    };
    const double addresses = need.used + need.reserved;
    check(mapped * page + addresses, process_limit(RLIMIT_AS), "ulimit -v allows");
    check(data * page + addresses, process_limit(RLIMIT_DATA), "ulimit -d allows");
    check(resident * page + need.used, physical_limit(), "this computer allows");
}

}  // namespace crosstile
