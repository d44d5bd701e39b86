#pragma once

#include <algorithm>
#include <vector>

#include "models/analog/activity.h"

namespace crosstile {

/// The cells of a tile that are still free. Each block takes a corner of the smallest rectangle
/// that holds it, and leaves one below it and one beside it.
class TileRoom {
public:
    TileRoom(std::int64_t rows, std::int64_t columns) : free_{{rows, columns}} {}

    bool take(const BlockShape& block) {
        const std::int64_t rows = block.used_rows();
        const std::int64_t columns = block.used_columns();
        const auto best = std::ranges::find_if(free_, [&](const BlockShape& room) {
            return room.rows >= rows && room.columns >= columns;
        });
        if (best == free_.end()) {
            return false;
        }
        const BlockShape room = *best;
        // The cut keeps the larger remainder whole.
        const bool cuts_across = room.rows - rows > room.columns - columns;
        *best = {room.rows - rows, cuts_across ? room.columns : columns};
        free_.push_back({cuts_across ? rows : room.rows, room.columns - columns});
        std::erase_if(free_, [](const BlockShape& each) { return each.cells() == 0; });
        std::ranges::stable_sort(free_, {}, &BlockShape::cells);
        return true;
    }

private:
    std::vector<BlockShape> free_;
};

}  // namespace crosstile
