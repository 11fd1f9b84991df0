# The same jobs as processes on this machine, all at once, to try a sweep before it goes to Slurm.
defaults:
  - submitit_local

timeout_min: 720
