# shellcheck shell=bash
# Shared by the other scripts. Everything here prints to standard error, to keep reports clean.

root="$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)"

build_packages=(g++ cmake ninja-build pkg-config libsystemc-dev libyaml-cpp-dev libfmt-dev
    nlohmann-json3-dev libcli11-dev zlib1g-dev libprotobuf-dev libonnx-dev libboost-test-dev
    libmuparser-dev libeigen3-dev libutfcpp-dev)

# shellcheck disable=SC2034  # the scripts that source this file use it
example_packages=(gcc gcc-riscv64-unknown-elf libunicorn-dev verilator gtkwave)
# shellcheck disable=SC2034
lint_packages=(clang-format clang-tidy shellcheck)

# install_packages NAME...: those Debian packages that are missing.
install_packages() {
    local missing=() package as_root=()
    for package in "$@"; do
        if [[ "$(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null)" != installed ]]; then
            missing+=("$package")
        fi
    done
    ((${#missing[@]} > 0)) || return 0
    ((EUID == 0)) || as_root=(sudo)
    echo "Installing ${missing[*]}" >&2
    "${as_root[@]}" apt-get update -qq >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# configure FOLDER [CMAKE OPTION...]: also after dpkg has changed something, since CMake looks for
# optional packages only then.
configure() {
    local folder="$root/$1"
    shift
    install_packages "${build_packages[@]}"
    if [[ ! "$folder/configured" -nt /var/lib/dpkg/status || $# -gt 0 ]]; then
        cmake -S "$root" -B "$folder" -G Ninja --log-level=WARNING "$@" >&2
        touch "$folder/configured"
    fi
}

# build FOLDER [TARGET]
build() {
    cmake --build "$root/$1" --parallel "${CROSSTILE_JOBS:-$(nproc)}" --target "${2:-all}" >&2
}

# make_venv EXTRAS: .venv with the Python package and those extras.
make_venv() {
    local stamp="$root/.venv/installed-$1"
    install_packages python3 python3-venv
    [[ -x "$root/.venv/bin/python" ]] || python3 -m venv "$root/.venv" >&2
    if [[ ! "$stamp" -nt "$root/pyproject.toml" ]]; then
        "$root/.venv/bin/python" -m pip install --quiet --editable "${root}[$1]" >&2
        touch "$stamp"
    fi
}
