# Rounds of debate after the independent answers, for rsmad and confmad (CARE A.2).
rounds: 2
