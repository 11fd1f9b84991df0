# Each job of a sweep on a Slurm cluster: -m hydra/launcher=slurm hydra.launcher.partition=NAME
defaults:
  - submitit_slurm

gpus_per_node: 1
tasks_per_node: ${hydra.launcher.gpus_per_node} # a process for each GPU
nodes: 1
cpus_per_task: 4
mem_gb: 64
timeout_min: 720
max_num_timeout: 10 # a job that runs out of time is queued again, and resumes
