#include "sim/cosim/image/image.h"

#include <fmt/format.h>
#include <zlib.h>

#include <cstring>
#include <nlohmann/json.hpp>

#include "sim/compile/program.h"
#include "sim/cosim/image/workload_files.h"
#include "sim/cost/machine_spec.h"
#include "sim/io/files.h"
#include "sim/io/limits.h"

namespace crosstile {
namespace {

constexpr std::string_view image_magic = "XTILENET";
constexpr std::uint32_t image_version = 1;

struct ImageHeader {
    std::array<char, 8> magic;
    std::uint32_t version;
    std::uint32_t checksum;  ///< CRC-32 of what follows the header.
    std::uint64_t bytes;
};
static_assert(sizeof(ImageHeader) == image_header_bytes);

[[noreturn]] void refuse_image(const std::string& why) {
    throw InputError({"compiled network"}, why);
}

std::uint32_t checksum_of(std::string_view bytes) {
    return static_cast<std::uint32_t>(
        crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

ImageHeader header_of(std::string_view image) {
    ImageHeader header{};
    if (image.size() < sizeof(header) || !image.starts_with(image_magic)) {
        refuse_image("expected what simulate --compile writes, which starts with XTILENET");
    }
    std::memcpy(&header, image.data(), sizeof(header));
    if (header.version != image_version) {
        refuse_image(fmt::format("it has version {}, and this build reads version {}",
                                 header.version, image_version));
    }
    if (header.bytes <= sizeof(header) || header.bytes > most_image_bytes) {
        refuse_image("it is damaged: its size is out of range");
    }
    return header;
}

void check_fit(const ImageSettings& settings, const Graph& graph, const Config& config) {
    check_task(config, settings.task);
    const MachineCosts costs(graph, config, settings.task);
    const Mapping mapping = map_network({graph, config, costs, settings.task});
    make_program({graph, mapping, config, costs}, settings.task, settings.batch);
}

}  // namespace

std::string make_image(const ImageSettings& settings, const Graph& graph, const Config& config) {
    check_fit(settings, graph, config);
    const WorkloadOptions& workload = settings.workload;
    const WorkloadFiles files = gather_files(find_input(workload.workload), workload.weights);
    nlohmann::json manifest{{"task", settings.task == Task::training ? "training" : "inference"},
                            {"batch", settings.batch},
                            {"seed", settings.seed},
                            {"dimensions", workload.dimensions},
                            {"skipped_passes", workload.skipped_passes},
                            {"skips_all_passes", workload.skips_all_passes},
                            {"workload", files.workload},
                            {"weights", files.weights}};
    for (const auto& [name, contents] : files.contents) {
        manifest["files"].push_back({{"name", name}, {"bytes", contents.size()}});
    }
    std::string image(image_header_bytes, '\0');
    image += manifest.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
    for (const auto& file : files.contents) {
        image += file.second;
    }
    if (image.size() > most_image_bytes) {
        throw InputError(graph.origin, "its compiled network is larger than the limit of 2 GiB");
    }
    ImageHeader header{{},
                       image_version,
                       checksum_of(std::string_view(image).substr(sizeof(header))),
                       image.size()};
    image_magic.copy(header.magic.data(), header.magic.size());
    std::memcpy(image.data(), &header, sizeof(header));
    return image;
}

std::int64_t image_size(std::string_view header) {
    return static_cast<std::int64_t>(header_of(header).bytes);
}

UnpackedImage::TemporaryFolder::TemporaryFolder() {
    std::string name =
        std::filesystem::absolute(std::filesystem::temp_directory_path()) / "crosstile-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) {
        throw std::runtime_error(fmt::format("cannot make {}: {}", name, std::strerror(errno)));
    }
    path = name;
}

UnpackedImage::TemporaryFolder::~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
}

UnpackedImage::UnpackedImage(std::string_view image) {
    const ImageHeader header = header_of(image);
    const std::string_view contents = image.substr(sizeof(header));
    if (header.bytes != image.size() || header.checksum != checksum_of(contents)) {
        refuse_image("it is damaged: its checksum does not match");
    }
    try {
        unpack(contents);
    } catch (const nlohmann::json::exception&) {
        refuse_image("it is damaged: its manifest is not valid");
    } catch (const std::filesystem::filesystem_error& error) {
        refuse_image("cannot unpack it: " + error.code().message());
    } catch (const InputError& error) {
        throw InputError({}, without_folder(error.what()));
    }
}

std::filesystem::path UnpackedImage::inside(const std::string& name) const {
    const std::filesystem::path plain = std::filesystem::path(name).lexically_normal();
    if (plain.empty() || plain.is_absolute() || *plain.begin() == ".." ||
        name.find('\0') != std::string::npos) {
        refuse_image("it is damaged: it names a file outside itself");
    }
    return folder_.path / plain;
}

void UnpackedImage::unpack(std::string_view contents) {
    const std::size_t end = std::min(contents.find('\n'), contents.size() - 1);
    const auto manifest = nlohmann::json::parse(contents.substr(0, end));
    contents.remove_prefix(end + 1);
    for (const auto& file : manifest.at("files")) {
        const auto bytes = file.at("bytes").get<std::size_t>();
        if (bytes > contents.size()) {
            refuse_image("it is damaged: a file runs past its end");
        }
        const std::filesystem::path path = inside(file.at("name"));
        std::filesystem::create_directories(path.parent_path());
        write_file(path, contents.substr(0, bytes));
        contents.remove_prefix(bytes);
    }
    WorkloadOptions& workload = settings_.workload;
    workload.workload = inside(manifest.at("workload"));
    if (!std::filesystem::is_regular_file(workload.workload)) {
        refuse_image("it is damaged: it holds no workload");
    }
    const std::filesystem::path home =
        std::filesystem::path(workload.workload).parent_path().lexically_relative(folder_.path);
    for (const std::string& name : files_named_by(workload.workload)) {
        static_cast<void>(inside(home / name));  // or firmware could load any array of the host's
    }
    if (const std::string weights = manifest.at("weights"); !weights.empty()) {
        workload.weights = inside(weights);
        std::filesystem::create_directories(workload.weights);
    }
    manifest.at("dimensions").get_to(workload.dimensions);
    manifest.at("skipped_passes").get_to(workload.skipped_passes);
    manifest.at("skips_all_passes").get_to(workload.skips_all_passes);
    settings_.task = manifest.at("task") == "training" ? Task::training : Task::inference;
    manifest.at("batch").get_to(settings_.batch);
    manifest.at("seed").get_to(settings_.seed);
    if (settings_.batch < 1 || settings_.batch > limits::batch) {
        refuse_image("it is damaged: its batch is out of range");
    }
}

std::string UnpackedImage::without_folder(std::string text) const {
    const std::string folder = folder_.path.string() + "/";
    for (std::size_t at = 0; (at = text.find(folder)) != std::string::npos;) {
        text.erase(at, folder.size());
    }
    return text;
}

}  // namespace crosstile
