# A Cox model of the event and one of all that competes with it, whose penalties the validation split chooses.
kind: cox
