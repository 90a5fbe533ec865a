# Invasive or by mask, since eICU and MIMIC-III do not tell them apart.
# A row that names a device or a mode starts or ends it by its words, as sources/devices.py reads them.
label: Mechanical ventilation
normal: [0, 0]
plausible: [0, 1]
valid: [0, 1]
span: state
hold_minutes: 360
summary: max
items:
  mimic_iv:
    - {table: procedureevents, items: [225792, 225794]}
    - table: chartevents  # the oxygen device; modes; BiPAP's mode and pressures
      items: [226732, 223849, 229314, 227577, 227579, 227580]
      only: corrected
    - {table: procedureevents, items: [225468, 225477, 227194], ends: true, only: corrected}  # extubation
  mimic_iii:
    - table: chartevents  # modes, tidal volumes and airway pressures
      items: [444, 505, 506, 535, 543, 681, 682, 683, 684, 720, 220339, 223848, 223849, 224684, 224685, 224686, 224695,
        224696, 224697]
    - table: chartevents  # the oxygen device; intubation and extubation; BiPAP's mode and pressures
      items: [467, 468, 226732, 640, 64, 66, 68, 227577, 227579, 227580]
      only: corrected
    - {table: chartevents, items: [445, 448, 450, 639, 654, 224687, 224701], only: corrected}  # further settings
    - {table: procedureevents_mv, items: [225468, 225477, 227194], ends: true}  # extubation
  eicu:
    - table: respiratorycharting  # what only a ventilator sets or measures
      items: [PEEP, PEEP/CPAP, Vent Rate, Tidal Volume (set), TV/kg IBW, Pressure Support, Pressure Control,
        Mean Airway Pressure, Peak Insp. Pressure, Plateau Pressure, Exhaled TV (patient), Exhaled TV (machine),
        Exhaled MV, Exhaled Vt, Tidal Volume Observed (VT), 'Tidal Volume, Delivered', RT Vent On/Off]
    - {table: respiratorycharting, pattern: '^NIV (setting|pt/vent)|^B\d: [EI]PAP'}
    - table: respiratorycharting
      items: [O2 Device, Oxygen Delivery Method, Non-invasive Ventilation Mode, Bipap Delivery Mode, CPAP, EPAP, IPAP,
        Ventilator Support Mode, Mechanical Ventilator Mode, Peak Pressure, PS above PEEP, 'Inspiratory Pressure, Set']
      only: corrected
    - {table: respiratorycharting, pattern: '^(Set Vt|Adult Con Setting)', only: corrected}
    - {table: nursecharting, items: [O2 Admin Device], only: corrected}
    - {table: careplangeneral, pattern: '^(Ventilated - |Non-invasive ventilation)', only: corrected}
    - {table: careplangeneral, pattern: '^Spontaneous - ', ends: true, only: corrected}
  hirid:
    - {table: observation_tables, part: airway, items: [15001552]}
