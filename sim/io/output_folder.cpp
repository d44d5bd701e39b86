#include "sim/io/output_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <deque>
#include <utility>

#include "sim/io/files.h"

namespace crosstile {
namespace {

namespace fs = std::filesystem;

// Files are written in `new`. The earlier ones move to `old`, and then `new` becomes `ready`. So
// whenever a writer dies, the next can finish its work if `ready` exists, and undo it otherwise.
constexpr const char* lock_name = ".crosstile-lock";
constexpr const char* work_folder = ".crosstile-staging";

/// The holder removes the file as it leaves, so a lock counts only if the file is still there.
int take_lock(const fs::path& file) {
    for (;;) {
        const int descriptor = open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
        if (descriptor < 0) {
            throw std::system_error(errno, std::generic_category(),
                                    file.parent_path().string() + ": cannot write it");
        }
        // Some cluster file systems have no locks, and then one writer at a time is up to the user.
        while (flock(descriptor, LOCK_EX) != 0 && errno == EINTR) {
        }
        struct stat held {};
        struct stat named {};
        if (fstat(descriptor, &held) == 0 && stat(file.c_str(), &named) == 0 &&
            held.st_ino == named.st_ino) {
            return descriptor;
        }
        close(descriptor);
    }
}

void move_all(const fs::path& from, const fs::path& to) {
    const std::vector<fs::path> files(fs::directory_iterator(from), {});
    for (const fs::path& file : files) {
        fs::rename(file, to / file.filename());
    }
}

}  // namespace

const fs::path& OutputFolder::locked() {
    if (lock_ < 0) {
        fs::create_directories(folder_);
        lock_ = take_lock(folder_ / lock_name);
        sigset_t interrupts{};
        sigemptyset(&interrupts);
        for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGXFSZ}) {
            sigaddset(&interrupts, signal);
        }
        pthread_sigmask(SIG_BLOCK, &interrupts, &earlier_mask_);
        settle();
        fs::create_directories(folder_ / work_folder / "new");
    }
    return folder_;
}

fs::path OutputFolder::stage(const std::string& name) {
    staged_.insert(name);
    return locked() / work_folder / "new" / name;
}

void OutputFolder::commit() {
    const fs::path fresh = locked() / work_folder / "new";
    std::vector<std::string> plain;
    std::deque<OutputFile> linked;  // a link or a device is the user's, so it is written through
    for (const std::string& name : staged_) {
        const fs::file_status status = fs::symlink_status(folder_ / name);
        if (!fs::exists(status) || fs::is_regular_file(status)) {
            plain.push_back(name);
            continue;
        }
        OutputFile& output = linked.emplace_back(folder_ / name);
        output.stream() << std::ifstream(fresh / name, std::ios::binary).rdbuf();
        output.finish();
        fs::remove(fresh / name);
    }
    swap_in(plain);
    for (OutputFile& output : linked) {
        output.commit();
    }
    release();
}

void OutputFolder::swap_in(const std::vector<std::string>& names) {
    const fs::path work = folder_ / work_folder;
    fs::create_directory(work / "old");
    retired_.insert(names.begin(), names.end());
    for (const std::string& name : retired_) {
        if (fs::is_regular_file(fs::symlink_status(folder_ / name))) {
            fs::rename(folder_ / name, work / "old" / name);
        }
    }
    fs::rename(work / "new", work / "ready");
    settle();
}

void OutputFolder::settle() {
    const fs::path work = folder_ / work_folder;
    if (fs::exists(work / "ready")) {
        fs::remove_all(work / "old");
        move_all(work / "ready", folder_);
    } else if (fs::exists(work / "old")) {
        move_all(work / "old", folder_);
    }
    fs::remove_all(work);
}

void OutputFolder::release() noexcept {
    if (lock_ < 0) {
        return;
    }
    try {
        settle();
    } catch (const fs::filesystem_error&) {
        // The next user of the folder tries again.
    }
    std::error_code ignored;
    fs::remove(folder_ / lock_name, ignored);
    close(std::exchange(lock_, -1));
    staged_.clear();
    retired_.clear();
    pthread_sigmask(SIG_SETMASK, &earlier_mask_, nullptr);
}

void wait_for_writer(const fs::path& folder) {
    std::error_code error;
    if (fs::exists(folder / work_folder / "old", error) ||
        fs::exists(folder / work_folder / "ready", error)) {
        OutputFolder(folder).locked();
    }
}

}  // namespace crosstile
