"""The `rtbene` command."""
