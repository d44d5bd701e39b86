#include "sim/compile/reach_table.h"

#include <algorithm>

namespace crosstile {

ReachTable::ReachTable(const Reach& reach, std::int64_t firings, std::int64_t vectors,
                       std::int64_t width, bool is_reversed)
    : firings_(firings),
      sample_words_(vectors * width),
      words_per_firing_(reach.words > 0 ? reach.words : width),
      is_held_(reach.is_held) {
    if (reach.kind == Reach::Kind::same && !is_reversed) {
        return;
    }
    const auto count = static_cast<std::size_t>(firings);
    std::vector<Row> rows(count + 1);
    repeats_span_.resize(is_held_ ? count : 0);
    words_per_firing_ = 0;
    Span last;
    for (std::size_t index = 0; index < count; ++index) {
        const auto firing = static_cast<std::int64_t>(is_reversed ? count - 1 - index : index);
        Span span{0, vectors, vectors};
        if (reach.kind != Reach::Kind::whole) {
            span =
                reach.kind == Reach::Kind::same ? Span{firing, firing + 1, 1} : reach.span(firing);
        }
        const std::int64_t moved =
            reach.words > 0 && span.touched > 0 ? reach.words : span.touched * width;
        words_per_firing_ = std::max(words_per_firing_, moved);
        rows[index].passed = span.touched > 0 ? span.begin : vectors;
        rows[index + 1] = {std::max(rows[index].needed, span.end), vectors,
                           rows[index].words + moved};
        if (is_held_) {
            repeats_span_[index] = index > 0 && span.begin == last.begin && span.end == last.end;
        }
        last = span;
    }
    rows.back().needed = vectors;
    for (std::size_t index = count; index-- > 0;) {
        rows[index].passed = std::min(rows[index].passed, rows[index + 1].passed);
    }
    for (std::size_t index = 0; index < count; ++index) {
        widest_span_ = std::max(widest_span_, rows[index + 1].needed - rows[index].passed);
        // Vectors that are skipped still pass through the stream.
        rows[index].passed = std::min(rows[index].passed, rows[index].needed);
    }
    rows_ = std::make_shared<const std::vector<Row>>(std::move(rows));
}

void ReachTable::hold_for(std::int64_t window) {
    if (repeats_span_.empty()) {
        return;
    }
    std::vector<Row> rows = *rows_;
    std::int64_t saved = 0;
    std::int64_t before = 0;
    std::int64_t run = 0;
    for (std::size_t index = 0; index < repeats_span_.size(); ++index) {
        run = repeats_span_[index] ? run + 1 : 0;
        const std::int64_t total = rows[index + 1].words;
        saved += run % window == 0 ? 0 : total - before;
        before = total;
        rows[index + 1].words -= saved;
    }
    rows_ = std::make_shared<const std::vector<Row>>(std::move(rows));
}

}  // namespace crosstile
