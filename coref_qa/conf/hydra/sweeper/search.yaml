# Let Optuna search for the best dev CoNLL F1: -m hydra/sweeper=search
defaults:
  - optuna

direction: maximize
n_trials: 20
n_jobs: 1 # trials handed to the launcher at a time
max_failure_rate: 1.0 # a trial that diverges does not end the search
study_name: coref-qa # with hydra.sweeper.storage=sqlite:///FILE, the search of this name goes on
custom_search_space: coref_qa.cli._launcher.number_folder
sampler:
  seed: ${seed_unless_stored:${hydra.sweeper.storage}}
params:
  trainer.encoder_rate: tag(log, interval(1e-5, 1e-3))
  trainer.head_rate: tag(log, interval(1e-4, 3e-3))
