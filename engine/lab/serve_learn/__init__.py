"""The ServeLearnBench protocol, run on the product's own loop."""
