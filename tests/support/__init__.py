"""The lab that the tests and the benchmark share."""
