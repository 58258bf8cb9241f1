"""The image and the chart on a real kubelet. Start it with ./run."""
