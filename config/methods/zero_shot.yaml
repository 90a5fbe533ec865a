# Units, reference ranges and every hour's value (PULSE A.12).
kind: prompt
for_numbers: number/zero_shot
