# MIMIC-III 1.4. sources/layout.py explains the keys. The variables' items stand in config/variables/.
title: MIMIC-III
stays: icustays
about_stays: [patients, admissions, transfers]
versions: {136: demo 1.4, 61532: "1.4"}
demo: https://physionet.org/files/mimiciii-demo/1.4/
cultures: true
ordered_by: the charting system of the first ICU admission
temporal: >-
  Barely temporal: dates are shifted for each patient, so all that is known is that CareVue patients came before
  MetaVision patients; within each system the order is random.
tables:
  icustays:
    by: subject_id
    columns:
      {subject_id: int, hadm_id: int, icustay_id: int, dbsource: text, first_careunit: text, intime: time,
       outtime: time}
  patients:
    by: subject_id
    columns: {subject_id: int, gender: text, dob: time, dod: time}
    optional: [dod]
  admissions:
    by: subject_id
    columns:
      {subject_id: int, hadm_id: int, dischtime: time, deathtime: time, hospital_expire_flag: int, admission_type: text,
       ethnicity: text}
    optional: [admission_type, ethnicity]
  transfers:
    by: subject_id
    columns: {subject_id: int, hadm_id: int, eventtype: text, curr_careunit: text, intime: time}
  d_labitems:
    columns: {itemid: int, label: text}
  d_items:
    columns: {itemid: int, label: text}
  chartevents:
    by: subject_id
    takes_items: true
    item: itemid
    dictionary: d_items
    devices: [467, 468, 469, 640, 226732]
    columns:
      {subject_id: int, icustay_id: int, charttime: time, itemid: int, value: text, valuenum: number, valueuom: text,
       error: int}
    concepts:
      - {variable: vent_end, items: [467, 469, 226732]}
      - variable: vent_start
        items: [1, 60, 218, 221, 223, 436, 437, 444, 445, 448, 449, 450, 459, 501, 502, 503, 505, 506, 535, 543,
          639, 654, 667, 668, 669, 670, 671, 672, 681, 682, 683, 684, 686, 1211, 1340, 1486, 1600, 1655, 2000,
          3459, 5865, 5866, 220339, 223848, 223849, 224419, 224684, 224685, 224686, 224687, 224695, 224696,
          224697, 224700, 224701, 224702, 224703, 224704, 224705, 224706, 224707, 224709, 224738, 224746,
          224747, 224750, 226873, 227187]
  labevents:
    by: subject_id
    takes_items: true
    item: itemid
    dictionary: d_labitems
    columns: {subject_id: int, hadm_id: int, itemid: int, charttime: time, value: text, valuenum: number, valueuom: text}
    also: [50800]  # whether a blood gas is arterial
  outputevents:
    by: subject_id
    takes_items: true
    item: itemid
    dictionary: d_items
    columns: {row_id: int, subject_id: int, icustay_id: int, charttime: time, itemid: int, value: number}
  inputevents_mv:
    by: subject_id
    takes_items: true
    item: itemid
    dictionary: d_items
    columns:
      {subject_id: int, icustay_id: int, starttime: time, endtime: time, itemid: int, rate: number, rateuom: text,
       linkorderid: int, patientweight: number, statusdescription: text}
    concepts:
      - variable: abx_ricu
        items: [225798, 225837, 225838, 225840, 225842, 225843, 225844, 225845, 225847, 225848, 225850, 225851,
          225853, 225855, 225857, 225859, 225860, 225862, 225863, 225865, 225866, 225868, 225869, 225871,
          225873, 225875, 225876, 225877, 225879, 225881, 225882, 225883, 225884, 225885, 225886, 225888,
          225889, 225890, 225892, 225893, 225895, 225896, 225897, 225898, 225899, 225900, 225902, 225903,
          225905, 227691, 228003]
  inputevents_cv:
    by: subject_id
    takes_items: true
    needs: [chartevents]
    item: itemid
    dictionary: d_items
    columns:
      {subject_id: int, icustay_id: int, charttime: time, itemid: int, rate: number, rateuom: text, linkorderid: int}
    optional: [rateuom]
  procedureevents_mv:
    by: subject_id
    takes_items: true
    item: itemid
    dictionary: d_items
    columns: {subject_id: int, icustay_id: int, starttime: time, endtime: time, itemid: int}
    optional: [endtime]
    concepts:
      - {variable: vent_end, items: [225468, 225477, 227194]}
  prescriptions:
    by: subject_id
    item: drug
    antibiotics: true
    recorded_for: hadm_id
    columns: {subject_id: int, hadm_id: int, startdate: time, enddate: time, drug: text, route: text}
  microbiologyevents:
    by: subject_id
    columns: {subject_id: int, hadm_id: int, chartdate: time, charttime: time}
# What d_labitems must call each item.
labels:
  50800: "SPECIMEN TYPE"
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
  51248: "MCH"
  51249: "MCHC"
  51250: "MCV"
  51256: "Neutrophils"
  51265: "Platelet Count"
  51275: "PTT"
  51300: "WBC Count"
  51301: "White Blood Cells"
