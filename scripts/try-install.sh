# Sourced by check-install and check-lower-bounds, which need uv. It moves into a scratch folder.
. scripts/setup.sh
has uv || { echo "This check needs uv: pip install uv" >&2; exit 1; }

checkout=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset PYTHONPATH SPEECHGRID_STORE SPEECHGRID_BROKER

# new_environment VERSION: an empty one, first on the PATH. conda-forge gives a Python that this machine lacks.
new_environment() {
    interpreter=$1
    if ! uv python find --system "$1" >/dev/null 2>&1 && has micromamba; then
        micromamba create -y -q -p "$scratch/python-$1" --override-channels -c conda-forge "python=$1"
        interpreter=$scratch/python-$1/bin/python
    fi
    export VIRTUAL_ENV="$scratch/venv-$1"
    uv venv --quiet --python "$interpreter" "$VIRTUAL_ENV"
    PATH=$VIRTUAL_ENV/bin:$PATH
}

# The main job, in a folder whose own modules have the names that ours might have had.
use_it() {
    cd "$(mktemp -d "$scratch/user-XXXX")"
    for name in shared worker coordinator; do
        echo "raise SystemExit('the user\'s $name.py was imported')" >$name.py
    done
    mkdir corpus
    cp -R "$checkout"/examples/demo/corpus/f1 "$checkout"/examples/demo/corpus/m[12] corpus
    coordinator init corpus
    coordinator submit experiments.yaml >/dev/null
    test -s results/report.html
    python -c "import speechgrid; assert all(len(each.table) for each in speechgrid.run('experiments.yaml').values())"
    coordinator export word-error-rate speech.model
    rm -r .speechgrid
    coordinator recognise --model speech.model corpus/f1/f1_01.ogg | grep " the "
    echo "one the cat sat" >reference.txt
    echo "one the hat sat" >system.txt
    coordinator score reference.txt system.txt --out scores | grep "33\.3"
    worker --help >/dev/null
}
