"""MIMIC-IV concepts with the results of MIT-LCP/mimic-code, on which MIMIC-DOS is defined. Its quirks are kept."""
