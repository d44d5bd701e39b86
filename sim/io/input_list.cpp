#include "sim/io/input_list.h"

#include <set>

namespace crosstile {
namespace {

thread_local InputList* open_input_list = nullptr;

}  // namespace

InputList::InputList() : outer_(open_input_list) { open_input_list = this; }

InputList::~InputList() { open_input_list = outer_; }

void InputList::note(const std::filesystem::path& file) {
    if (open_input_list != nullptr && !file.empty()) {
        open_input_list->files_.push_back(file);
    }
}

std::string InputList::text() const {
    std::string lines;
    std::set<std::filesystem::path> seen;
    for (const std::filesystem::path& file : files_) {
        std::error_code error;
        if (seen.insert(file).second && std::filesystem::exists(file, error)) {
            lines.append(file.string()).append("\n");
        }
    }
    return lines;
}

}  // namespace crosstile
