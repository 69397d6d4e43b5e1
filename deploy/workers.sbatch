#!/bin/bash
# With `worker` on the PATH and SPEECHGRID_BROKER exported: sbatch deploy/workers.sbatch
# Each task of the array is one worker, and joins whenever Slurm finds it room.
#SBATCH --job-name=speechgrid
#SBATCH --array=1-8
#SBATCH --cpus-per-task=8
#SBATCH --mem-per-cpu=2G
#SBATCH --time=12:00:00
#SBATCH --signal=B:TERM@120
#SBATCH --requeue
set -eu

: "${SPEECHGRID_BROKER:?export it before sbatch}"
# Slurm may signal up to a minute early, but never late.
exec worker --concurrency "$SLURM_CPUS_PER_TASK" --grace 90
