# MIMIC-IV 2.0 to 3.1. sources/layout.py explains the keys. The variables' items stand in config/variables/.
# The dictionary repeats some tests under further ids, such as creatinine 52546 and lactate 52442. They are not read,
# since the demo has no row to show what they hold.
title: MIMIC-IV
stays: icustays
about_stays: [patients, admissions, transfers]
versions: {140: demo 2.2, 76943: "2.0", 73181: "2.2", 94458: "3.1"}
demo: https://physionet.org/files/mimic-iv-demo/2.2/
cultures: true
ordered_by: the 3-year band of the first ICU admission
temporal: >-
  Only roughly temporal: dates are shifted for each patient, so admissions are known to a band of three years,
  and patients within a band are in random order.
tables:
  icustays:
    by: subject_id
    columns: {subject_id: int, hadm_id: int, stay_id: int, first_careunit: text, intime: time, outtime: time}
  patients:
    by: subject_id
    columns: {subject_id: int, gender: text, anchor_age: int, anchor_year: int, anchor_year_group: text, dod: time}
    optional: [dod]
  admissions:
    by: subject_id
    columns:
      {subject_id: int, hadm_id: int, dischtime: time, deathtime: time, hospital_expire_flag: int, admission_type: text,
       race: text}
    optional: [admission_type, race]
  transfers:
    by: subject_id
    columns: {subject_id: int, hadm_id: int, eventtype: text, careunit: text, intime: time}
  d_labitems:
    columns: {itemid: int, label: text}
  d_items:
    columns: {itemid: int, label: text}
  chartevents:
    by: subject_id
    takes_items: true
    item: itemid
    dictionary: d_items
    devices: [226732]
    columns:
      {subject_id: int, stay_id: int, charttime: time, storetime: time, itemid: int, value: text, valuenum: number,
       valueuom: text}
    # For MIMIC-DOS: pain, RASS, rhythm, daily weight, oxygen device and flows, ventilator modes.
    also: [223791, 228096, 220048, 224639, 226732, 223834, 227582, 227287, 223849, 229314]
  labevents:
    by: subject_id
    takes_items: true
    item: itemid
    dictionary: d_labitems
    columns:
      {subject_id: int, hadm_id: int, specimen_id: int, itemid: int, charttime: time, value: text, valuenum: number,
       valueuom: text, storetime: time, comments: text}
    optional: [storetime, comments]  # a bound such as <0.01 stands in the comments
    also: [52033]  # whether a blood gas is arterial
  outputevents:
    by: subject_id
    takes_items: true
    item: itemid
    dictionary: d_items
    columns: {subject_id: int, stay_id: int, charttime: time, itemid: int, value: number}
  inputevents:
    by: subject_id
    takes_items: true
    item: itemid
    dictionary: d_items
    columns:
      {subject_id: int, stay_id: int, starttime: time, endtime: time, itemid: int, rate: number, rateuom: text,
       linkorderid: int, patientweight: number}
    concepts:
      - variable: abx_ricu
        items: [225798, 225837, 225838, 225840, 225842, 225843, 225844, 225845, 225847, 225848, 225850, 225851,
          225853, 225855, 225857, 225859, 225860, 225862, 225863, 225865, 225866, 225868, 225869, 225871,
          225873, 225875, 225876, 225877, 225879, 225881, 225882, 225883, 225884, 225885, 225886, 225888,
          225889, 225890, 225892, 225893, 225895, 225896, 225897, 225898, 225899, 225900, 225902, 225903,
          225905, 227691, 228003]
  procedureevents:
    by: subject_id
    takes_items: true
    item: itemid
    dictionary: d_items
    columns: {subject_id: int, stay_id: int, starttime: time, endtime: time, itemid: int}
    concepts:
      - {variable: vent, items: [225792, 225794]}
  prescriptions:
    by: subject_id
    item: drug
    antibiotics: true
    recorded_for: hadm_id
    columns: {subject_id: int, hadm_id: int, starttime: time, stoptime: time, drug: text, route: text}
  microbiologyevents:
    by: subject_id
    columns: {subject_id: int, hadm_id: int, chartdate: time, charttime: time}
# What d_labitems must call each item. MIMIC-IV 3.0 gave some of these ids to other tests.
labels:
  50802: "Base Excess"
  50803: "Calculated Bicarbonate, Whole Blood"
  50806: "Chloride, Whole Blood"
  50808: "Free Calcium"
  50809: "Glucose"
  50811: "Hemoglobin"
  50813: "Lactate"
  50814: "Methemoglobin"
  50816: "Oxygen"
  50818: "pCO2"
  50820: "pH"
  50821: "pO2"
  50822: "Potassium, Whole Blood"
  50824: "Sodium, Whole Blood"
  50861: "Alanine Aminotransferase (ALT)"
  50862: "Albumin"
  50863: "Alkaline Phosphatase"
  50878: "Asparate Aminotransferase (AST)"
  50882: "Bicarbonate"
  50883: "Bilirubin, Direct"
  50885: "Bilirubin, Total"
  50889: "C-Reactive Protein"
  50893: "Calcium, Total"
  50902: "Chloride"
  50910: "Creatine Kinase (CK)"
  50911: "Creatine Kinase, MB Isoenzyme"
  50912: "Creatinine"
  50931: "Glucose"
  50960: "Magnesium"
  50970: "Phosphate"
  50971: "Potassium"
  50983: "Sodium"
  51003: "Troponin T"
  51006: "Urea Nitrogen"
  51144: "Bands"
  51214: "Fibrinogen, Functional"
  51222: "Hemoglobin"
  51237: "INR(PT)"
  51244: "Lymphocytes"
  51245: "Lymphocytes, Percent"
  51248: "MCH"
  51249: "MCHC"
  51250: "MCV"
  51256: "Neutrophils"
  51265: "Platelet Count"
  51275: "PTT"
  51300: "WBC Count"
  51301: "White Blood Cells"
  51755: "White Blood Cells"
  52024: "Creatinine, Whole Blood"
  52033: "Specimen Type"
  53085: "Albumin"
  53086: "Alkaline Phosphatase"
  53089: "Bilirubin, Total"
