"""What the tests of the built programs share, on the host and in the guest."""
