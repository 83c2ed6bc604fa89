"""The debugger in an editor, by the Debug Adapter Protocol: https://microsoft.github.io/debug-adapter-protocol/."""
