"""Operator projects: a kernel in `op_kernel`, launched as the host code in `op_host` says."""
