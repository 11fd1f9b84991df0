# The link that a model is least sure of. Add model=NAME_OR_DIR.
name: model-uncertainty
