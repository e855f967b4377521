"""The engine as an agent in Harbor's benchmarks. It needs the extra `harbor`."""
