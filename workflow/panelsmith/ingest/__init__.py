"""Tables, peak lists, spectra and IHC sheets, read into a checked cohort."""
