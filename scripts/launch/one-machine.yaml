# accelerate launch --config_file scripts/launch/one-machine.yaml -m coref_qa train experiment=quick
compute_environment: LOCAL_MACHINE
distributed_type: MULTI_GPU
num_machines: 1
num_processes: 8 # one for each GPU; --num_processes overrides it
mixed_precision: "no" # trainer.precision decides
