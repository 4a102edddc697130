"""Every setting with its default, once. The descriptions become the JSON schema and the settings reference."""
