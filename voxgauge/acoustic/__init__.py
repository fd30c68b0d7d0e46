"""Models that turn frames into log-likelihoods of HMM states."""
