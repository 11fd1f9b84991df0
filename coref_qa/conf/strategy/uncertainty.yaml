# The pair whose probability has the highest entropy.
name: uncertainty
