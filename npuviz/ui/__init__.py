"""The screens. They carry commands to the debugger and its frames back, and decide nothing."""
