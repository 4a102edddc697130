"""Every setting with its default, once. The descriptions become the JSON schema and the settings reference."""

# Reading the descriptions out of the source is a quarter of a job's start. A run, which shows none, turns it off.
described = True
