#!/usr/bin/env bash
#SBATCH --job-name=nanfuzz
#SBATCH --array=0-3
#SBATCH --gres=gpu:1
#SBATCH --cpus-per-task=8
#SBATCH --time=8:30:00
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --output=nanfuzz-%A_%a.log
#
# A task for each GPU, all in one campaign folder on a shared file system:
#
#   sbatch --array=0-99 nanfuzz.sbatch FOLDER TARGET... [OPTION...]
#   nanfuzz report FOLDER
#
# Give no --seed: each task, and each restart of one, must draw its own. A task that is requeued
# takes up the folder's findings and queue. Options given here replace the two below.
set -euo pipefail

exec nanfuzz fuzz --device cuda --time 8h --out "${1:?give a campaign folder}" "${@:2}"
