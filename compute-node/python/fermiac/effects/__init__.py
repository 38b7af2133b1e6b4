"""What `effects` needs of Python."""
