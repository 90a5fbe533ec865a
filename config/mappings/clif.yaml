# The categories of CLIF 2.1 and 3.0, for the source clif. A dataset's own mapping.yaml adds to this one.
timezone: UTC
decimal: "."
unknown_units: skip
# CLIF charts an infusion when it changes, and its stop.
hold_minutes: {norepinephrine: 1440, epinephrine: 1440, dopamine: 1440, dobutamine: 1440, phenylephrine: 1440,
  vasopressin: 1440}
variables:
  # vitals: vital_category
  hr: heart_rate
  sbp: sbp
  dbp: dbp
  map: map
  resp: respiratory_rate
  o2sat: spo2
  temp: {name: temp_c, unit: °C}
  height: {name: height_cm, unit: cm}
  weight: {name: weight_kg, unit: kg}
  # labs: lab_category. The unit is the standard's, for a row without a reference_unit.
  alb: {name: albumin, unit: g/dL}
  alp: {name: alkaline_phosphatase, unit: U/L}
  alt: {name: alt, unit: U/L}
  ast: {name: ast, unit: U/L}
  bicar: [bicarbonate, co2]
  bili: [{name: bilirubin_total, unit: mg/dL}, {name: bilirubin, unit: mg/dL}]
  bili_dir: {name: bilirubin_conjugated, unit: mg/dL}
  bun: {name: bun, unit: mg/dL}
  ca: {name: calcium_total, unit: mg/dL}
  cai: {name: calcium_ionized, unit: mg/dL}
  ckmb: {name: ckmb, unit: ng/mL}
  cl: chloride
  crea: {name: creatinine, unit: mg/dL}
  crp: {name: crp, unit: mg/L}
  fgn: {name: fibrinogen, unit: mg/dL}
  glu: [{name: glucose, unit: mg/dL}, {name: glucose_serum, unit: mg/dL}, {name: glucose_fingerstick, unit: mg/dL}]
  hgb: {name: hemoglobin, unit: g/dL}
  inr_pt: inr
  k: potassium
  lact: {name: lactate, unit: mmol/L}
  lymph: {name: lymphocytes_percent, unit: "%"}
  mg: {name: magnesium, unit: mg/dL}
  na: sodium
  neut: {name: neutrophils_percent, unit: "%"}
  pco2: {name: pco2_arterial, unit: mmHg}
  ph: [ph_arterial, ph_venous]
  phos: {name: phosphate, unit: mg/dL}
  plt: {name: platelet_count, unit: 10^3/uL}
  po2: {name: po2_arterial, unit: mmHg}
  ptt: ptt
  tnt: {name: troponin_t, unit: ng/L}
  wbc: {name: wbc, unit: 10^3/uL}
  # patient_assessments: assessment_category
  gcs: gcs_total
  gcs_eye: gcs_eye
  gcs_verbal: gcs_verbal
  gcs_motor: gcs_motor
  # respiratory_support: its columns
  fio2: {name: fio2_set, unit: fraction}
  ventilation: device_category
  # medication_admin_continuous: med_category
  norepinephrine: norepinephrine
  epinephrine: epinephrine
  dopamine: dopamine
  dobutamine: dobutamine
  phenylephrine: phenylephrine
  vasopressin: vasopressin
  # medication_admin_intermittent: med_group, or dose: and a med_category
  antibiotic: CMS_sepsis_qualifying_antibiotics
  # microbiology_culture: method_category
  culture: culture
  # output: output_group
  urine: {name: urine, unit: mL}
