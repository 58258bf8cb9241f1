"""The API client against a real kube-apiserver. Start it with ./run."""
