# HiRID 1.1.1, raw stage. sources/layout.py explains the keys. The variables' items stand in config/variables/.
# Hemoglobin is taken to be in g/L, and troponin 24000538 in µg/L. No real row has confirmed that.
title: HiRID
stays: general_table
versions: {33905: 1.1.1}
ordered_by: a seeded hash
temporal: "Not temporal: HiRID shifts every admission at random, and cannot link one person's stays."
tables:
  general_table:
    by: patientid
    columns: {patientid: int, admissiontime: time, sex: text, age: number, discharge_status: text}
  observation_tables:
    by: patientid
    takes_items: true
    item: variableid
    keep_all: true  # a stay ends at its last row of any variable
    columns: {patientid: int, datetime: time, status: int, value: number, variableid: int, entertime: time}
    optional: [entertime]
  pharma_records:
    by: patientid
    takes_items: true
    needs: [observation_tables]
    item: pharmaid
    columns:
      {patientid: int, pharmaid: int, givenat: time, givendose: number, doseunit: text, infusionid: int,
       recordstatus: int}
    concepts:
      - variable: abx
        items: [163, 176, 181, 186, 189, 300, 326, 331, 351, 405, 1000234, 1000272, 1000273, 1000274, 1000284,
          1000299, 1000300, 1000302, 1000304, 1000305, 1000306, 1000315, 1000317, 1000318, 1000320, 1000321,
          1000322, 1000335, 1000348, 1000352, 1000363, 1000390, 1000407, 1000408, 1000424, 1000425,
          1000437, 1000483, 1000507, 1000508, 1000518, 1000519, 1000549, 1000601, 1000648, 1000666,
          1000670, 1000671, 1000781, 1000791, 1000797, 1000812, 1000825, 1000829, 1000830, 1000837,
          1000838, 1000854, 1000855, 1000893, 1000894, 1001068, 1001075, 1001084, 1001086,
          1001095, 1001096, 1001097, 1001098, 1001168, 1001169, 1001170, 1001171, 1001173, 1001193, 1001198]
      - {variable: abx, items: [1000233], only: corrected}  # penicillin
      # Topiramate, mesalazine, and antibacterials that stay in the gut.
      - {variable: abx, items: [1000760, 1000426, 1000365, 1001005, 1001079], only: ricu}
