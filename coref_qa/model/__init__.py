"""The network: encoder, proposer, reader and linker, and how it is stored."""
