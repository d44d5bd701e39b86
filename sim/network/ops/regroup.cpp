#include "sim/network/ops/regroup.h"

namespace crosstile {
namespace {

class Regroup : public Rearrangement {
public:
    Regroup(std::int64_t input_width, const HeadGrid& grid)
        : Rearrangement(
              {{grid.sequences.count, grid.positions.count, grid.heads.count * grid.features.count},
               2}),
          input_width_(input_width),
          grid_(grid) {}

    [[nodiscard]] std::string_view name() const override { return "regroup"; }
    [[nodiscard]] Reach input_reach(std::size_t /*input*/) const override {
        return Reach::custom(
            [this](std::int64_t vector) {
                return Span{source(vector, 0).offset / input_width_,
                            source(vector, output().width() - 1).offset / input_width_ + 1, 1};
            },
            output().width());
    }
    [[nodiscard]] Source source(std::int64_t vector, std::int64_t element) const override {
        return {0, grid_.offset(vector / grid_.positions.count, vector % grid_.positions.count,
                                element / grid_.features.count, element % grid_.features.count)};
    }

private:
    std::int64_t input_width_;
    HeadGrid grid_;
};

}  // namespace

TensorId add_regroup(GraphBuilder& builder, TensorId input, const HeadGrid& grid) {
    return builder.add_node(std::make_shared<Regroup>(builder.type(input).width(), grid), {input});
}

}  // namespace crosstile
