"""One search engine. Every grammar compiles to a `Graph`, which Viterbi and forward-backward both take."""
