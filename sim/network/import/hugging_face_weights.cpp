#include "sim/network/import/hugging_face_weights.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "sim/io/text.h"

namespace crosstile {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view mixture_module = ".block_sparse_moe.";

bool holds_safetensors(const fs::path& file) {
    return file.extension() == ".safetensors" ||
           file.filename().string().ends_with(".safetensors.index.json");
}

bool is_shard(const fs::path& file) {
    return file.filename().string().find("-of-") != std::string::npos;
}

/// transformers 5 has another name for a mixture's module.
std::string with_newer_mixture(std::string name) {
    const std::size_t place = name.find(mixture_module);
    return place == std::string::npos ? name : name.replace(place, mixture_module.size(), ".mlp.");
}

/// A model that was saved without its head lacks the first part of each name.
std::string without_body(const std::string& name) {
    const bool is_of_body = name.starts_with("model.") || name.starts_with("transformer.");
    return is_of_body ? name.substr(name.find('.') + 1) : name;
}

/// The same for all spellings of a name.
std::string bare_tensor_name(const std::string& name) {
    return without_body(with_newer_mixture(name));
}

}  // namespace

// Formats that will be refused count too, since drawing weights for a model that has some misleads.
std::vector<fs::path> weight_files_beside(const fs::path& config_file) {
    std::vector<fs::path> files;
    if (config_file.filename() != "config.json") {
        return files;
    }
    const fs::path folder = config_file.parent_path();
    std::error_code error;
    for (const fs::directory_entry& entry :
         fs::directory_iterator(folder.empty() ? "." : folder, error)) {
        const std::string name = entry.path().filename().string();
        if (holds_safetensors(name) || name.starts_with("pytorch_model") || name == "tf_model.h5" ||
            name == "flax_model.msgpack" || name.ends_with(".gguf") || name.ends_with(".pth")) {
            files.push_back(folder / name);
        }
    }
    std::ranges::sort(files, {}, [](const fs::path& file) {
        const bool is_usual = file.filename().string().starts_with("model.safetensors");
        return std::tuple{!holds_safetensors(file), !is_usual, file};
    });
    if (!files.empty() && holds_safetensors(files[0])) {
        std::erase_if(files, [](const fs::path& file) { return !holds_safetensors(file); });
    }
    return files;
}

std::vector<std::string> unused_tensors(const fs::path& config_file,
                                        const std::vector<std::string>& parameters) {
    const std::vector<fs::path> files = weight_files_beside(config_file);
    if (files.empty() || !holds_safetensors(files[0]) || is_shard(files[0])) {
        return {};
    }
    std::set<std::string> used{"lm_head.weight"};
    for (const std::string& parameter : parameters) {
        const std::string name = bare_tensor_name(parameter);
        used.insert(name);
        if (const std::size_t place = name.find(".experts."); place != std::string::npos) {
            used.insert(name.substr(0, place) + ".experts.down_proj");
            used.insert(name.substr(0, place) + ".experts.gate_up_proj");
        }
    }
    std::vector<std::string> names = SafeTensors(files[0]).names();
    // Older checkpoints also hold the causal mask and the rotary frequencies.
    std::erase_if(names, [&](const std::string& name) {
        return used.contains(bare_tensor_name(name)) || name.ends_with(".attn.bias") ||
               name.ends_with(".masked_bias") || name.ends_with(".inv_freq");
    });
    return names;
}

std::shared_ptr<HuggingFaceWeights> HuggingFaceWeights::beside(const fs::path& config_file,
                                                               const DecoderConfig& config) {
    const std::vector<fs::path> files = weight_files_beside(config_file);
    return files.empty() ? nullptr : std::make_shared<HuggingFaceWeights>(files[0], config);
}

SafeTensors& HuggingFaceWeights::tensors() {
    if (!holds_safetensors(file_)) {
        throw InputError({file_.string()},
                         "only safetensors weights are read; load the model in transformers, and "
                         "write it with save_pretrained");
    }
    if (is_shard(file_)) {
        throw InputError({(file_.parent_path() / "model.safetensors.index.json").string()},
                         "this index is missing, but the weights are in shards");
    }
    if (!tensors_) {
        tensors_ = std::make_unique<SafeTensors>(file_);
    }
    return *tensors_;
}

std::optional<std::string> HuggingFaceWeights::stored_name(const std::string& name) {
    for (const std::string& each :
         {name, without_body(name), with_newer_mixture(name), bare_tensor_name(name)}) {
        if (tensors().contains(each)) {
            return each;
        }
    }
    return std::nullopt;
}

/// transformers 5 stacks a layer's experts, with each one's w1 above its w3.
std::optional<std::vector<float>> HuggingFaceWeights::read_fused_expert(const std::string& name,
                                                                        const Shape& shape) {
    const std::size_t place = name.find(".experts.");
    if (place == std::string::npos) {
        return std::nullopt;
    }
    const std::vector<std::string> words = split(name.substr(place + 1), '.');
    const std::int64_t number = parse_integer(words.at(1)).value_or(0);
    const bool is_down = words.at(2) == "w2";
    const auto stack = stored_name(name.substr(0, place) +
                                   (is_down ? ".experts.down_proj" : ".experts.gate_up_proj"));
    if (!stack) {
        return std::nullopt;
    }
    const std::int64_t matrices = is_down ? 1 : 2;
    const std::int64_t size = element_count(shape);
    const std::int64_t first = (number * matrices + (words[2] == "w3" ? 1 : 0)) * size;
    return tensors().read(*stack, {experts_, matrices * shape[0], shape[1]}, {first, first + size});
}

/// A checkpoint may hold it as the table, as the head, or as both.
std::vector<float> HuggingFaceWeights::read_tied_table(const std::string& name,
                                                       const Shape& shape) {
    const std::string head = "lm_head.weight";
    const Range all{0, element_count(shape)};
    const std::string own = stored_name(name).value_or(tensors().contains(head) ? head : name);
    std::vector<float> values = tensors().read(own, shape, all);
    if (own != head && tensors().contains(head) && tensors().read(head, shape, all) != values) {
        throw InputError({file_.string()},
                         fmt::format("the tensors {} and {} differ, but the config has "
                                     "tie_word_embeddings",
                                     in_quotes(own), in_quotes(head)));
    }
    return values;
}

std::vector<float> HuggingFaceWeights::read(const std::string& name, const Shape& shape) {
    const std::scoped_lock lock(mutex_);
    if (is_tied_ && (name.ends_with(".wte.weight") || name.ends_with(".embed_tokens.weight"))) {
        return read_tied_table(name, shape);
    }
    if (std::optional<std::vector<float>> values = read_fused_expert(name, shape)) {
        return std::move(*values);
    }
    return tensors().read(stored_name(name).value_or(name), shape, {0, element_count(shape)});
}

}  // namespace crosstile
