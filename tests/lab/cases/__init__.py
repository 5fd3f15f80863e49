"""Tests that run in the guest, against a real kernel, and check with the standard tools."""
