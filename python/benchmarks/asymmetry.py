from benchmarks.measure import FASHION, heading, row, run


def main() -> None:
    heading("config", "test accuracy after epoch 1, 2 and 3")
    for name in ("sgd", "tiki_taka", "ttv2"):
        config = f"examples/asymmetry/{name}.yaml"
        options = f"--mode functional --dataset {FASHION} --epochs 3"
        curve = run(config, "mlp", options).report["curve"]
        row(f"`{config}`", ", ".join(f"{100 * point['accuracy']:.1f}%" for point in curve))
