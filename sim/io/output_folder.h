#pragma once

#include <csignal>
#include <filesystem>
#include <set>
#include <string>
#include <vector>

namespace crosstile {

/// Replaces a set of files in a folder as one, and leaves all its other files alone. From the first
/// call until commit() or its end, other writers wait and this thread's interrupts are deferred.
class OutputFolder {
public:
    explicit OutputFolder(std::filesystem::path folder) : folder_(std::move(folder)) {}
    ~OutputFolder() { release(); }
    OutputFolder(const OutputFolder&) = delete;
    OutputFolder& operator=(const OutputFolder&) = delete;

    /// The folder, once no other writer can change it and any killed writer's work is settled.
    const std::filesystem::path& locked();
    /// Where to write the file that commit() will give this name.
    std::filesystem::path stage(const std::string& name);
    /// Has commit() remove a file of an earlier run.
    void retire(const std::string& name) { retired_.insert(name); }
    /// All or nothing. The earlier files leave before the new ones come, so the two never mix.
    void commit();

private:
    void swap_in(const std::vector<std::string>& names);
    void settle();
    void release() noexcept;

    std::filesystem::path folder_;
    std::set<std::string> staged_;
    std::set<std::string> retired_;
    int lock_ = -1;
    sigset_t earlier_mask_{};
};

/// For a reader: waits for a writer that is at work in the folder, or settles a killed one's work.
void wait_for_writer(const std::filesystem::path& folder);

}  // namespace crosstile
