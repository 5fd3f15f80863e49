"""Tests of the built programs that need no NIC. They change nothing on the host."""
