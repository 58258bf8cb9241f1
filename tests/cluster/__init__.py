"""A real Kubernetes control plane, for the tests in ../apiserver and ../e2e."""
