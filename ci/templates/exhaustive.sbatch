#!/usr/bin/env bash
#SBATCH --job-name=nanfuzz-exhaustive
#SBATCH --array=0-3
#SBATCH --gres=gpu:1
#SBATCH --cpus-per-task=8
#SBATCH --time=4:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --output=nanfuzz-%A_%a.log
#
# The exhaustive level, with a share for each task and one folder on a shared file system:
#
#   sbatch --array=0-15 exhaustive.sbatch FOLDER TARGET... [OPTION...]
#
# The array must count from 0 in steps of 1. A task that is requeued resumes its share. Each ends by
# saying what all of them have covered so far.
set -euo pipefail

exec nanfuzz conform --level exhaustive --device cuda --out "${1:?give a campaign folder}" \
  --share "$SLURM_ARRAY_TASK_ID/$SLURM_ARRAY_TASK_COUNT" "${@:2}"
