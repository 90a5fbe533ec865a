# The same model on six variables, whose short prompts a laptop reads in under a second each.
extends: smollm2_135m
variables: [hr, map, resp, lact, crea, age]
