#!/bin/sh
#SBATCH --job-name=gpucmp
#SBATCH --gres=gpu:1
#SBATCH --time=10
# usage: sbatch [SLURM'S OPTIONS] run.sbatch JOB... [OPTIONS OF gpucmp run]
# Measures on the job's GPU, into gpucmp-JOBID.run. A requeued job goes on where it was.
exec gpucmp run "$@" --output "gpucmp-$SLURM_JOB_ID.run" --continue
