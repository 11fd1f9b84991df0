# Where runs are written, and how Hydra itself behaves.
defaults:
  - _self_

hydra:
  run:
    dir: outputs/${started:}
  sweep:
    dir: multirun/${started:}
  job:
    name: coref-qa
  help:
    app_name: coref-qa
  job_logging:
    root:
      level: WARNING
      handlers: [console]
    handlers:
      console:
        stream: ext://sys.stderr
      file:
        delay: true
