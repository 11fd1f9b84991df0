# On each machine, in a folder that all of them share:
# accelerate launch --config_file scripts/launch/several-machines.yaml \
#   --machine_rank RANK --main_process_ip ADDRESS_OF_RANK_0 -m coref_qa train experiment=quick
compute_environment: LOCAL_MACHINE
distributed_type: MULTI_GPU
num_machines: 2
num_processes: 16 # over all machines
main_process_port: 29500
rdzv_backend: static
same_network: true
mixed_precision: "no" # trainer.precision decides
