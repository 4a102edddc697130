"""What the rules and their scripts share: the plan of a run, fingerprints and job inputs."""
