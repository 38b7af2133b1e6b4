"""The process behind a workspace. The node speaks to it in lines of JSON on file descriptor 3."""
