import argparse
from importlib import import_module

BENCHMARKS = {
    "scaling": "time and memory against batch, tiles and layers; a decoder of 7 billion weights",
    "steady": "1,000 timing steps against 10, and against the run in full",
    "shortcuts": "large batches and sampled functional runs against the runs in full",
    "blas": "a noisy read beside a plain sgemm",
    "threads": "functional ResNet-18 on two threads against one",
    "compile": "compile time against the number of nodes",
    "peers": "noisy inference and training beside aihwkit",
    "devices": "inference devices, unit cells and the standard PCM model beside aihwkit",
    "sweep": "a sweep against a shell loop, and the reorder analysis of a large log",
    "release": "the time of a run beside that of the release",
    "search": "the search of mappings against plain and automatic replication",
    "sizing": "the search that sized the default chip",
    "optimizers": "the six optimizers on ResNet-18 by component, and TOPS/W on whole networks",
    "equal_area": "analog and digital chips at equal area; updates docs/analog-or-digital.md",
    "language": "the time and memory that runs of large language models take",
    "context": "a token against the context, on three chips; updates docs/language-models.md",
    "accuracy": "accuracy and energy of each optimizer over seeds",
    "hardware_aware": "what hardware-aware training wins back, and its time, beside aihwkit",
    "asymmetry": "SGD and the Tiki-Taka family on a strongly asymmetric device",
    "language_logits": "SmolLM2 and DistilGPT2 with exact tiles, beside transformers",
    "language_perplexity": "SmolLM2's perplexity on PCM over time",
    "rates": "the assumed rates of each kind of layer, and their error on other networks",
}


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="scripts/bench",
        epilog="\n".join(f"{name:10} {text}" for name, text in BENCHMARKS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("names", nargs="+", choices=BENCHMARKS)
    for name in parser.parse_args().names:
        print(f"\n## {name}\n", flush=True)
        import_module(f"benchmarks.{name}").main()


main()
