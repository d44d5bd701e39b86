#include "sim/network/import/foreign_formats.h"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "sim/io/input_error.h"
#include "sim/io/text.h"

namespace crosstile {
namespace {

struct ForeignFormat {
    std::string_view name;
    std::string_view extensions;  ///< Separated by spaces.
    std::string_view remedy;
    std::string_view signature;  ///< Bytes at `offset` that only this format has.
    std::size_t offset = 0;
    std::string_view member;  ///< A file by which a folder of this format is known.
};

const std::vector<ForeignFormat>& foreign_formats() {
    constexpr std::string_view from_torch =
        "load it in PyTorch and export the module with torch.onnx.export, or pass the module to "
        "crosstile.simulate";
    constexpr std::string_view from_keras =
        "load it in Keras and call model.export(\"model.onnx\", format=\"onnx\")";
    constexpr std::string_view from_hub =
        "give the folder that holds it and a language model's config.json, or export the model "
        "with "
        "`optimum-cli export onnx --model FOLDER OUT`";
    constexpr std::string_view from_source =
        "export the model that it was made from to ONNX, or write its layers as YAML";
    static const std::vector<ForeignFormat> formats{
        {"a Git LFS pointer in place of the file", "", "fetch the file with `git lfs pull`",
         "version https://git-lfs"},
        {"a TensorFlow Lite model", ".tflite .lite",
         "convert it with `tflite2onnx model.tflite model.onnx` or `python -m tf2onnx.convert "
         "--tflite model.tflite --output model.onnx`",
         "TFL3", 4},
        {"a PyTorch file", ".pt .pth .pt2 .ptl .ckpt .torchscript", from_torch,
         "\x80\x02\x8a\x0a\x6c\xfc\x9c\x46"},
        {"an ExecuTorch program", ".pte", from_source, "ET12", 4},
        {"a Python pickle", ".pkl .pickle .joblib",
         "load it in Python and export the model to ONNX, as torch.onnx.export does"},
        {"a Keras model", ".keras", from_keras},
        {"a Keras model or other HDF5 file", ".h5 .hdf5", from_keras, "\x89HDF"},
        {"a TensorFlow graph or SavedModel", ".pb .pbtxt .meta",
         "convert it with `python -m tf2onnx.convert --saved-model FOLDER --output model.onnx`, or "
         "with --graphdef; if it is ONNX already, name it .onnx",
         "", 0, "saved_model.pb"},
        {"a safetensors file, with weights but no network", ".safetensors", from_hub, "{\"", 8},
        {"a GGUF model", ".gguf .ggml", from_source, "GGUF"},
        {"an onnxruntime model in ORT format", ".ort", from_source, "ORTM", 4},
        {"a Caffe model", ".caffemodel .prototxt", "convert it to ONNX with caffe2onnx"},
        {"a Core ML model", ".mlmodel .mlpackage .mlmodelc", from_source},
        {"a TensorRT engine", ".engine .plan .trt", from_source},
        {"an OpenVINO model or other XML file", ".xml", from_source},
        {"a PaddlePaddle model", ".pdmodel .pdparams .pdiparams",
         "convert it to ONNX with paddle2onnx"},
        {"a Darknet model", ".weights", from_source, "[net]"},
        {"NumPy data, with no network", ".npy .npz",
         "write the layers as YAML, which names a .npy file for each parameter", "\x93NUMPY"},
        {"Python source", ".py .ipynb", "run it, and export its model with torch.onnx.export"},
        {"a spreadsheet", ".xlsx .xlsm .xls .ods .numbers", "save the topology's sheet as CSV",
         "\xd0\xcf\x11\xe0"},
        {"a compressed file or an archive", ".zip .gz .tgz .tar .bz2 .xz .zst .7z",
         "unpack it first", "\x1f\x8b"}};
    return formats;
}

std::string first_bytes(const std::filesystem::path& file) {
    std::string bytes(512, '\0');
    std::ifstream stream(file, std::ios::binary);
    stream.read(bytes.data(), static_cast<std::streamsize>(bytes.size()));
    bytes.resize(static_cast<std::size_t>(stream.gcount()));
    return bytes;
}

/// Several formats are ZIP archives, which their first members tell apart.
std::string extension_of(const std::filesystem::path& file, const std::string& start) {
    for (const auto& [member, extension] : {std::pair{"data.pkl", ".pt"},
                                            {"[Content_Types].xml", ".xlsx"},
                                            {"metadata.json", ".keras"}}) {
        if (start.starts_with("PK\3\4") && start.find(member) != std::string::npos) {
            return extension;
        }
    }
    return lower_case(file.extension().string());
}

const ForeignFormat* find_format(const std::filesystem::path& file) {
    std::error_code ignored;
    const std::string start = is_regular_file(file, ignored) ? first_bytes(file) : "";
    const std::string extension = extension_of(file, start);
    // JSON is YAML too, and may have a signature's letters anywhere.
    const bool is_binary = start.find('\0') != std::string::npos;
    const ForeignFormat* by_extension = nullptr;
    for (const ForeignFormat& format : foreign_formats()) {
        const bool has_signature = !format.signature.empty() && (format.offset == 0 || is_binary) &&
                                   start.find(format.signature, format.offset) == format.offset;
        if (has_signature || (!format.member.empty() && exists(file / format.member, ignored))) {
            return &format;
        }
        const std::vector<std::string> own = split(format.extensions, ' ');
        if (!extension.empty() && std::count(own.begin(), own.end(), extension) > 0) {
            by_extension = &format;
        }
    }
    return exists(file, ignored) ? by_extension : nullptr;
}

}  // namespace

void refuse_foreign_format(const std::filesystem::path& file) {
    constexpr std::string_view read =
        "Workloads are YAML, ONNX (.onnx), a topology CSV (.csv) or a Hugging Face config.json";
    if (const ForeignFormat* format = find_format(file)) {
        throw InputError({file.string()}, fmt::format("this is {}, which is not read; {}. {}",
                                                      format->name, format->remedy, read));
    }
    // Protobuf writes a model's IR version first, as field 1.
    std::error_code ignored;
    if (is_regular_file(file, ignored) && lower_case(file.extension().string()) != ".onnx" &&
        first_bytes(file).starts_with('\x08')) {
        throw InputError({file.string()},
                         fmt::format("this looks like an ONNX model; name it .onnx. {}", read));
    }
}

}  // namespace crosstile
