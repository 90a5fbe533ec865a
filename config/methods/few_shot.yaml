# Lists of values, after three training cases of both classes (PULSE A.12).
kind: prompt
examples: 3
for_numbers: number/few_shot
