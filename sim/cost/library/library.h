#pragma once

#include "sim/cost/library/part.h"
#include "sim/io/yaml.h"

namespace crosstile {

/// Parts as a file or a config's `parts` gave them. Those of a higher rank replace their namesakes.
struct LibrarySource {
    Yaml::Pointer sections;
    int rank = 0;
};

/// The shipped parts and the user's. A part is read when it is first asked for.
class Library {
public:
    /// Reads each part of `sources`, so that a fault shows whether or not a config names the part.
    explicit Library(const std::vector<LibrarySource>& sources);

    std::shared_ptr<const LibraryPart> find(const std::string& kind, const Yaml& name,
                                            const std::string& label);
    [[nodiscard]] std::vector<std::string> names(const std::string& kind) const;

private:
    struct Shelf {
        Yaml::Entry entry;
        int rank = 0;
        std::shared_ptr<const LibraryPart> part;
        bool is_being_read = false;
        std::shared_ptr<Shelf> replaced;  ///< What its own name means while it is being read.
    };

    void add(const LibrarySource& source);

    std::map<std::string, std::map<std::string, Shelf>> shelves_;  ///< By kind, then by name.
    std::size_t depth_ = 0;
};

/// docs/parts.md.
std::string part_reference();

}  // namespace crosstile
