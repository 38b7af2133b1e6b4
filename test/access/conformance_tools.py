"""Two of the tools that the MCP conformance suite expects a server to have."""


def test_simple_text() -> str:
    """Answers with text."""
    return "This is a simple text response for testing."


def test_error_handling() -> None:
    """Always fails."""
    raise ValueError("This tool always fails.")
