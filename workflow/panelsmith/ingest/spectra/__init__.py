"""From raw spectra to a peak matrix: detect, build_reference, measure, assemble."""
