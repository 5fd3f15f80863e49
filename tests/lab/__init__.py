"""The QEMU lab."""
