#include "tests/fuzz/readers.h"

#include <zlib.h>

#include <array>
#include <cstring>
#include <stdexcept>

#include "sim/cli/resumed_curves.h"
#include "sim/compile/mapping_file.h"
#include "sim/config/device_curve.h"
#include "sim/config/parts.h"
#include "sim/config/statistics_file.h"
#include "sim/cosim/image/image.h"
#include "sim/cost/machine_costs.h"
#include "sim/io/datasets/samples.h"
#include "sim/io/files.h"
#include "sim/io/npy.h"
#include "sim/io/safetensors.h"
#include "sim/io/weight_folder.h"
#include "sim/trace/timeline.h"
#include "sim/values/checkpoint.h"
#include "sim/values/profile.h"

namespace crosstile::test {
namespace {

std::string saved_as(const std::string& name, const std::string& bytes) {
    std::filesystem::remove(name);  // overwriting would make some file systems flush
    std::ofstream(name, std::ios::binary) << bytes;
    return name;
}

const Config& trainer() {
    static const Config config = load_config(find_input("configs/ttv2.yaml"), {});
    return config;
}

/// The network that the seeds' profiles and checkpoints were made for.
struct Trained {
    Config config = trainer();
    RunOptions options{.task = Task::training, .mode = Mode::functional};
    Graph graph = prepare_graph({"net.yaml"}, config, Task::training);
    MachineCosts costs{graph, config, Task::training};
    Mapping mapping = map_network({graph, config, costs, Task::training});
    Target target{graph, mapping, config, costs};
    NetworkState state{target, options, false};
};

Trained& trained() {
    static Trained made;
    return made;
}

void read_config(const std::string& bytes) {
    const Config config = load_config(saved_as("chip.yaml", bytes), {});
    for (const Task task : {Task::inference, Task::training}) {
        machine_spec(at_corner(config, Corner::high), task);
    }
}

void read_workload(const std::string& file) {
    for (const Task task : {Task::inference, Task::training}) {
        const Graph graph = prepare_graph({file}, trainer(), task);
        map_network({graph, trainer(), MachineCosts(graph, trainer(), task), task});
    }
}

/// The network and the machine that the seeds' mappings were saved for.
struct Mapped {
    Task task;
    Config config = load_config("mapped_chip.yaml", {});
    Graph graph = prepare_graph({"mapped_net.yaml"}, config, task);
    MachineCosts costs{graph, config, task};
};

/// A mapping that is accepted must also compile, or be refused then.
template <Task task>
void read_mapping(const std::string& bytes) {
    static const Mapped made{task};
    const Mapping mapping =
        load_mapping(saved_as("mapping.yaml", bytes), {made.graph, made.config, made.costs, task});
    const Target target{made.graph, mapping, made.config, made.costs};
    make_program(target, task, 2);
    mapping_text(target);
}

/// The seeds' tensors have this shape.
void read_tensors(const std::string& file) {
    SafeTensors tensors(file);
    for (const std::string& name : tensors.names()) {
        tensors.read(name, {2, 3}, {1, 6});
    }
}

void read_data(const std::string& folder, const std::vector<std::string>& names,
               const std::string& bytes) {
    std::filesystem::create_directory(folder);
    for (const std::string& name : names) {
        saved_as((std::filesystem::path(folder) / name).string(), bytes);
    }
    check_split(read_dataset(folder, SplitName::training).value(), trained().graph, true);
}

/// With a checksum that fits, or no changed input would get past it.
std::string sealed(std::string bytes, std::size_t begin, std::size_t end, std::size_t at) {
    const auto sum = static_cast<std::uint32_t>(
        crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data() + begin), end - begin));
    std::memcpy(&bytes[at], &sum, sizeof(sum));
    return bytes;
}

std::string saved_checkpoint(const std::string& bytes) {
    const std::size_t end = bytes.size() - 4;
    return saved_as("saved", bytes.size() < 4 ? bytes : sealed(bytes, 0, end, end));
}

void read_checkpoint(const std::string& bytes) {
    load_checkpoint(saved_checkpoint(bytes), trained().target, trained().options, trained().state);
}

/// As in a resumed run, the machine is built from the header's devices before the rest is read.
void read_resumed_curves(const std::string& bytes) {
    static const Config fitted = load_config("fitted_chip.yaml", {});
    const std::string file = saved_checkpoint(bytes);
    Config config = fitted;
    keep_fits_of_checkpoint(file, config);
    Trained resumed{.config = config};
    load_checkpoint(file, resumed.target, resumed.options, resumed.state);
}

/// Whatever the record says, saving succeeds and spares the files that it does not describe.
void read_weight_record(const std::string& bytes) {
    std::filesystem::create_directory("weights");
    saved_as("weights/.crosstile-weights", bytes);
    saved_as("weights/earlier.npy", "earlier");
    const std::array spared{saved_as("weights/changed.npy", "changed since"),
                            saved_as("outside.npy", "outside")};
    OutputFolder folder("weights");
    WeightWriter writer(folder);
    writer.add("new", {{1}, {1.0F}});
    writer.finish();
    folder.commit();
    for (const std::string& file : spared) {
        if (!std::filesystem::exists(file)) {
            throw std::logic_error(file + " was removed");
        }
    }
}

void read_image(std::string bytes) {
    if (const std::uint64_t size = bytes.size(); size >= image_header_bytes) {
        std::memcpy(&bytes[16], &size, sizeof(size));
        bytes = sealed(bytes, image_header_bytes, size, 12);
    }
    const UnpackedImage image(bytes);
}

}  // namespace

const std::map<std::string, std::function<void(const std::string&)>>& fuzzed_readers() {
    using Bytes = const std::string&;
    static const std::map<std::string, std::function<void(Bytes)>> readers{
        {"config", read_config},
        {"workload", [](Bytes bytes) { read_workload(saved_as("fuzzed.yaml", bytes)); }},
        {"topology", [](Bytes bytes) { read_workload(saved_as("fuzzed.csv", bytes)); }},
        {"onnx", [](Bytes bytes) { read_workload(saved_as("fuzzed.onnx", bytes)); }},
        {"foreign", [](Bytes bytes) { read_workload(saved_as("fuzzed", bytes)); }},
        {"mapping", read_mapping<Task::inference>},
        {"training_mapping", read_mapping<Task::training>},
        {"statistics", [](Bytes bytes) { read_statistics(saved_as("table.csv", bytes)); }},
        {"curve", [](Bytes bytes) { fit_device_curve(saved_as("curve.csv", bytes)); }},
        {"npy", [](Bytes bytes) { read_npy(saved_as("array.npy", bytes)); }},
        {"hugging_face", [](Bytes bytes) { read_workload(saved_as("config.json", bytes)); }},
        {"safetensors", [](Bytes bytes) { read_tensors(saved_as("fuzzed.safetensors", bytes)); }},
        {"shard_index", [](Bytes bytes) { read_tensors(saved_as("index.json", bytes)); }},
        {"idx",
         [](Bytes bytes) {
             read_data("idx", {"train-images-idx3-ubyte", "train-labels-idx1-ubyte"}, bytes);
         }},
        {"cifar", [](Bytes bytes) { read_data("cifar", {"data_batch_1.bin"}, bytes); }},
        {"profile",
         [](Bytes bytes) {
             load_profile(saved_as("profile.json", bytes), trained().target, trained().options);
         }},
        {"checkpoint", read_checkpoint},
        {"resumed_curves", read_resumed_curves},
        {"weight_record", read_weight_record},
        {"image", read_image},
        {"window", [](Bytes bytes) { parse_time_window(bytes, {}); }}};
    return readers;
}

}  // namespace crosstile::test
