"""The errors that callers can catch. Each message says what failed and what to do about it."""


class KernelHostError(Exception):
    """Base of every error that kernel-host raises on purpose."""


class ConfigError(KernelHostError):
    """The workspace, the environment or the usage is wrong. The CLI exits with 2."""


class ToolError(KernelHostError):
    """Raise this in a plugin to fail the call with a message for the user and the chat model."""
