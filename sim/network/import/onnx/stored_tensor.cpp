#include "sim/network/import/onnx/stored_tensor.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <fstream>

#include "sim/io/input_list.h"
#include "sim/io/npy.h"
#include "sim/io/text.h"

namespace crosstile::onnx_import {
namespace {

struct ElementType {
    char kind;  ///< Signed, unsigned, float, or 'b' for bfloat16.
    std::size_t bits;
};

const std::map<std::int32_t, ElementType>& element_types() {
    static const std::map<std::int32_t, ElementType> types{
        {1, {'f', 32}},  {2, {'u', 8}},   {3, {'i', 8}},   {4, {'u', 16}},  {5, {'i', 16}},
        {6, {'i', 32}},  {7, {'i', 64}},  {9, {'u', 8}},   {10, {'f', 16}}, {11, {'f', 64}},
        {12, {'u', 32}}, {13, {'u', 64}}, {16, {'b', 16}}, {21, {'u', 4}},  {22, {'i', 4}},
        {25, {'u', 2}},  {26, {'i', 2}}};
    return types;
}

Numbers decode(const std::string& bytes, ElementType type, std::size_t count) {
    Numbers numbers(count);
    const std::size_t unused = 64 - type.bits;
    for (std::size_t index = 0; index < count; ++index) {
        std::uint64_t bits = 0;
        std::memcpy(&bits, &bytes[index * type.bits / 8], std::max<std::size_t>(type.bits / 8, 1));
        bits = bits >> (index * type.bits % 8) << unused;
        if (type.kind == 'i' || type.kind == 'u') {
            numbers[index] = type.kind == 'i'
                                 ? static_cast<double>(static_cast<std::int64_t>(bits) >> unused)
                                 : static_cast<double>(bits >> unused);
        } else if (type.kind == 'b' || type.bits == 32) {
            numbers[index] = std::bit_cast<float>(static_cast<std::uint32_t>(bits >> 32U));
        } else {
            numbers[index] = type.bits == 16
                                 ? half_to_float(static_cast<std::uint16_t>(bits >> unused))
                                 : std::bit_cast<double>(bits);
        }
    }
    return numbers;
}

/// The typed fields, as the bytes that raw_data would hold.
std::string typed_bytes(const onnx::TensorProto& tensor, ElementType type) {
    std::string bytes;
    const auto append = [&](const auto& field) {
        for (const auto& entry : field) {
            bytes.append(reinterpret_cast<const char*>(&entry),
                         std::clamp<std::size_t>(type.bits / 8, 1, sizeof(entry)));
        }
    };
    append(tensor.float_data());
    append(tensor.int32_data());
    append(tensor.int64_data());
    append(tensor.double_data());
    append(tensor.uint64_data());
    return bytes;
}

struct ExternalData {
    std::filesystem::path file;
    std::int64_t offset = 0;
};

ExternalData locate(const onnx::TensorProto& tensor, const std::string& name,
                    const std::filesystem::path& model) {
    ExternalData data;
    for (const auto& entry : tensor.external_data()) {
        data.file = entry.key() == "location" ? std::filesystem::path(entry.value()) : data.file;
        data.offset =
            entry.key() == "offset" ? parse_integer(entry.value()).value_or(-1) : data.offset;
    }
    const std::filesystem::path plain = data.file.lexically_normal();
    std::error_code error;
    const auto inside = [&](const std::filesystem::path& folder) {
        const auto way = std::filesystem::weakly_canonical(model.parent_path() / plain, error)
                             .lexically_relative(folder);
        return !way.empty() && *way.begin() != "..";
    };
    // A link may lead to where the model itself is kept, as in a download cache, and nowhere else.
    const std::filesystem::path full = std::filesystem::absolute(model, error);
    if (plain.empty() || plain.is_absolute() || *plain.begin() == ".." || data.offset < 0 ||
        !(inside(std::filesystem::weakly_canonical(full.parent_path(), error)) ||
          inside(std::filesystem::weakly_canonical(full, error).parent_path()))) {
        throw InputError(
            {model.string()},
            fmt::format("tensor {}: its external data {} is not within the model's folder",
                        in_quotes(name), in_quotes(data.file.string())));
    }
    return {model.parent_path() / plain, data.offset};
}

std::string read_external(const ExternalData& data, std::size_t size, const std::string& name) {
    std::error_code error;
    const std::uintmax_t held = std::filesystem::file_size(data.file, error);
    if (error || held < static_cast<std::uintmax_t>(data.offset) + size) {
        throw InputError({data.file.string()},
                         fmt::format("the model's weight file is {}, and tensor {} needs it",
                                     error ? "missing" : "truncated", in_quotes(name)));
    }
    std::string bytes(size, '\0');
    if (!std::ifstream(data.file, std::ios::binary)
             .seekg(data.offset)
             .read(bytes.data(), static_cast<std::streamsize>(size))) {
        throw InputError({data.file.string()}, "cannot read the model's weight file");
    }
    return bytes;
}

}  // namespace

Value tensor_without_values(Value form, const std::string& name,
                            const std::filesystem::path& model) {
    check_shape(form.shape);
    const auto refuse = [name, model]() -> Numbers {
        throw InputError(
            {model.string()},
            fmt::format("tensor {} has a shape but no values, and this run needs them; "
                        "export the model with its values, or leave out only weights "
                        "and use --mode timing",
                        in_quotes(name)));
    };
    form.constant =
        std::make_shared<Constant>(Constant{.name = name,
                                            .load = refuse,
                                            .is_missing = true,
                                            .is_weight = !form.is_integer() && form.rank() > 0});
    return form;
}

Value stored_tensor(const std::shared_ptr<const onnx::TensorProto>& tensor, const std::string& name,
                    const std::filesystem::path& given_model) {
    const std::filesystem::path model =
        given_model.has_parent_path() ? given_model : "." / given_model;
    Value value{Shape(tensor->dims().begin(), tensor->dims().end()), tensor->data_type()};
    if (!element_types().contains(value.type)) {
        throw InputError({model.string()},
                         fmt::format("tensor {}: the element type {} is not modelled",
                                     in_quotes(name), value.type));
    }
    Shape filled = value.shape;
    std::replace(filled.begin(), filled.end(), 0, 1);
    check_shape(filled);
    const ElementType type = element_types().at(value.type);
    const auto count = static_cast<std::size_t>(value.size());
    const std::size_t size = (count * type.bits + 7) / 8;
    Constant constant{.name = name, .is_weight = !value.is_integer() && value.rank() > 0};
    std::function<std::string()> read = [tensor, type] {
        return tensor->has_raw_data() ? tensor->raw_data() : typed_bytes(*tensor, type);
    };
    if (tensor->data_location() == onnx::TensorProto::EXTERNAL &&
        tensor->external_data_size() > 0) {
        const ExternalData data = locate(*tensor, name, model);
        InputList::note(data.file);
        std::error_code error;
        constant.is_missing = std::filesystem::file_size(data.file, error) <
                                  static_cast<std::uintmax_t>(data.offset) + size ||
                              error;
        read = [=] { return read_external(data, size, name); };
    } else if (const std::size_t held =
                   tensor->has_raw_data() ? tensor->raw_data().size() : read().size();
               held != size) {
        if (held == 0) {
            return tensor_without_values(value, name, given_model);
        }
        throw InputError({model.string()},
                         fmt::format("tensor {}: the shape {} needs {} bytes, but it has {}",
                                     in_quotes(name), shape_text(value.shape), size, held));
    }
    constant.load = [=] {
        Numbers numbers = decode(read(), type, count);
        if (std::any_of(numbers.begin(), numbers.end(),
                        [](double number) { return std::isnan(number); })) {
            throw InputError({model.string()}, fmt::format("tensor {} holds NaN", in_quotes(name)));
        }
        return numbers;
    };
    value.constant = std::make_shared<Constant>(std::move(constant));
    return value;
}

}  // namespace crosstile::onnx_import
