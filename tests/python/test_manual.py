"""The manual's commands run, the output that it shows is real, and its links work."""

import os
import re
import subprocess
import sys

import pytest
from conftest import PROGRAM, ROOT
from manual import blocks, follow, is_shown, joules, labelled, missing_lines, page

PAGES = ["README.md", "CONTRIBUTING.md"]
PAGES += sorted(str(file.relative_to(ROOT)) for file in (ROOT / "docs").rglob("*.md"))
# Every block of these runs in a moment.
QUICK = "analog command config config-keys counts digital limits model power python-reference"
QUICK += " compiler mapping reports upgrading workloads"
QUICK += " hardware/core hardware/memory hardware/network hardware/periphery hardware/tile"


def test_a_shown_line_must_have_the_outputs_words_and_numbers():
    output = "Latency    1.00 ms\nTiles  1,024 of 2,000"
    assert is_shown("Tiles 1,025 of 2,000", output)
    for line in ("Latency 1.02 ms", "Latency 1.00 µs", "Tiles 1,024 of 3,000", "Tiles 1,024"):
        assert not is_shown(line, output)


def test_the_readmes_excerpts_are_real(sim):
    readme = page("README.md")
    commands = [body.split()[1:3] for _, body in blocks(readme, "sh")[:2]]
    excerpts = [f"```text\n{body}```" for _, body in blocks(readme, "text")]
    for files, excerpt in zip(commands, excerpts, strict=True):
        assert missing_lines(excerpt, sim.run(*(ROOT / file for file in files)).stdout) == []


def test_the_figures_of_the_readmes_excerpts_add_up():
    first, second = (body for _, body in blocks(page("README.md"), "text"))
    areas = [float(each) for each in re.findall(r"([\d.]+) mm²", labelled(first, "Area"))]
    energies = [joules(labelled(excerpt, "Energy")) for excerpt in (first, second)]
    for whole, *parts in (areas, *energies):
        assert sum(parts) == pytest.approx(whole, rel=5e-3)
    _, layers, total = re.split(r"^=.*$", second, flags=re.M)
    for cells in (layers, total):
        assert sum(joules(cells)) == pytest.approx(energies[1][0], rel=5e-3)


@pytest.mark.slow
@pytest.mark.parametrize(
    # Processors round differently, which moves what noisy tiles compute.
    ("name", "tolerance"),
    [("tutorial-architect", 0.01), ("tutorial", 0.2), ("tutorial-soc", 0.03)],
)
def test_a_tutorial_gives_what_it_shows(name, tolerance, tmp_path):
    text = page(f"docs/{name}.md")
    output = follow(text, tmp_path)
    assert missing_lines(text, output, tolerance) == []
    assert "warning" not in output
    for file in re.findall(r"`/(tmp/[\w/]+\.\w+)`", text):
        assert (tmp_path / file).stat().st_size > 0


@pytest.mark.slow
@pytest.mark.torch
def test_the_pytorch_tutorials_script_runs_on_a_few_images(tmp_path):
    pytest.importorskip("torch", reason="PyTorch is not installed")
    ((_, command),) = blocks(page("docs/tutorial-pytorch.md"), "sh")
    done = subprocess.run(
        [sys.executable, *command.split()[1:3], tmp_path, "480"],
        cwd=ROOT,
        env=os.environ | {"CROSSTILE_SIMULATE": PROGRAM},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    designs = r"^\| ([^|]*ADC) \|(?: [\d.]+ ± [\d.]+ \|){4} \d+ nJ \|$"
    shown = re.findall(designs, page("docs/tutorial-pytorch.md"), re.M)
    assert len(shown) == 3 and re.findall(designs, done.stdout, re.M) == shown
    assert (tmp_path / "accuracy_over_time.png").exists()


@pytest.mark.slow
@pytest.mark.parametrize("name", QUICK.split())
def test_a_pages_examples_run(name, tmp_path):
    assert follow(page(f"docs/{name}.md"), tmp_path)


def prose_of(name):
    return re.sub(r"^```.*?^```$", "", page(name), flags=re.M | re.S)


def links_of(name):
    """Each as the file that it leads to, and the heading in it."""
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose_of(name)):
        path, _, anchor = link.partition("#")
        yield ((ROOT / name).parent / path).resolve() if path else ROOT / name, anchor


@pytest.mark.parametrize("name", PAGES)
def test_every_link_leads_to_a_file_and_a_heading(name):
    for file, anchor in links_of(name):
        assert file.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", prose_of(file), re.M)
            assert anchor in [
                re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings
            ]


def test_every_page_can_be_found_from_the_readme():
    found = {file for name in ("README.md", "docs/model.md") for file, _ in links_of(name)}
    assert [name for name in PAGES[1:] if ROOT / name not in found] == []
