"""The simulator and the public sets."""
