# Sourced by the scripts beside it: makes .venv, installs speechgrid into it and puts it on the PATH.

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

has() {
    command -v "$1" >/dev/null 2>&1
}

apt_install() {
    as_root apt-get update -qq
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$1"
}

# conda_install PACKAGE PROGRAM: into .venv, so it needs no root and starts no service.
conda_install() {
    for conda in micromamba mamba conda; do
        if has $conda && $conda create -y -q -p "$PWD/.venv/$1" --override-channels -c conda-forge "$1"; then
            ln -sf "../$1/bin/$2" .venv/bin/
            return
        fi
    done
    return 1
}

find_python() {
    for python in ${PYTHON:-python3 python3.13 python3.12 python3.11 python}; do
        if "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then return; fi
    done
    echo "speechgrid needs Python 3.11 or later. Set PYTHON if it is not on the PATH." >&2
    exit 1
}

make_venv() {
    find_python
    # Debian and Ubuntu ship this part of Python on its own.
    if ! "$python" -c 'import ensurepip' 2>/dev/null && has apt-get; then
        apt_install "$("$python" -c 'import sys; print("python%d.%d-venv" % sys.version_info[:2])')"
    fi
    "$python" -m venv --clear .venv
}

# install [EXTRA]: does nothing if the same dependencies are already installed for this folder.
install() {
    stamp=.venv/installed-${1:-base}
    wanted=$(pwd | cat - pyproject.toml constraints.txt | cksum)
    if [ "$(cat "$stamp" 2>/dev/null)" != "$wanted" ]; then
        .venv/bin/pip --version >/dev/null 2>&1 || make_venv
        echo "Installing speechgrid${1:+[$1]} into .venv; this takes a minute or two, once." >&2
        .venv/bin/pip install --quiet --disable-pip-version-check -c constraints.txt -e ".${1:+[$1]}"
        echo "$wanted" >"$stamp"
    fi
    PATH=$PWD/.venv/bin:$PATH
}
