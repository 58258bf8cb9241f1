"""cpulens against real applications."""
