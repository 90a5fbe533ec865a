# eICU 2.0. sources/layout.py explains the keys.
title: eICU
stays: patient
versions: {2520: demo 2.0.1, 200859: "2.0"}
demo: https://physionet.org/files/eicu-crd-demo/2.0.1/
ordered_by: the year of the first hospital discharge
temporal: >-
  Barely temporal: eICU gives only the year of discharge, 2014 or 2015, and patients within a year are in random order.
tables:
  patient:
    by: patientunitstayid
    columns:
      {patientunitstayid: int, uniquepid: text, gender: text, age: text, hospitalid: int, admissionheight: number,
       admissionweight: number, hospitaldischargeyear: int, hospitaldischargestatus: text, unitdischargeoffset: int,
       unitdischargestatus: text}
  vitalperiodic:
    by: patientunitstayid
    columns:
      {patientunitstayid: int, observationoffset: int, temperature: number, sao2: number, heartrate: number,
       respiration: number, systemicsystolic: number, systemicdiastolic: number, systemicmean: number}
    concepts:
      - {variable: temp, column: temperature}
      - {variable: o2sat, column: sao2}
      - {variable: hr, column: heartrate}
      - {variable: resp, column: respiration}
      - {variable: sbp, column: systemicsystolic}
      - {variable: dbp, column: systemicdiastolic}
      - {variable: map, column: systemicmean}
  vitalaperiodic:
    by: patientunitstayid
    columns:
      {patientunitstayid: int, observationoffset: int, noninvasivesystolic: number, noninvasivediastolic: number,
       noninvasivemean: number}
    concepts:
      - {variable: sbp, column: noninvasivesystolic}
      - {variable: dbp, column: noninvasivediastolic}
      - {variable: map, column: noninvasivemean}
  nursecharting:
    by: patientunitstayid
    item: nursingchartcelltypevalname
    columns: {patientunitstayid: int, nursingchartoffset: int, nursingchartcelltypevalname: text, nursingchartvalue: text}
    concepts:
      - {variable: resp, items: ["Respiratory Rate"]}
      - {variable: egcs, items: ["Eyes"]}
      - {variable: vgcs, items: ["Verbal"]}
      - {variable: mgcs, items: ["Motor"]}
      - {variable: tgcs, items: ["GCS Total"]}
      - {variable: temp, items: ["Temperature (C)"]}
      - {variable: temp, items: ["Temperature (F)"], offset: -32, factor: 5, divisor: 9}
      - {variable: rass, items: ["Sedation Score"]}
  lab:
    by: patientunitstayid
    item: labname
    columns:
      {patientunitstayid: int, labresultoffset: int, labname: text, labresult: number, labmeasurenamesystem: text,
       labmeasurenameinterface: text}
    concepts:
      - {variable: alb, items: ["albumin"]}
      - {variable: alp, items: ["alkaline phos."]}
      - {variable: alt, items: ["ALT (SGPT)"]}
      - {variable: ast, items: ["AST (SGOT)"]}
      - {variable: be, items: ["Base Excess"]}
      - {variable: bicar, items: ["bicarbonate"]}
      - {variable: bili, items: ["total bilirubin"]}
      - {variable: bili_dir, items: ["direct bilirubin"]}
      - {variable: bnd, items: ["-bands"]}
      - {variable: bun, items: ["BUN"]}
      - {variable: ck, items: ["CPK"]}
      - {variable: ckmb, items: ["CPK-MB"]}
      - {variable: cl, items: ["chloride"]}
      - {variable: crea, items: ["creatinine"]}
      - {variable: fgn, items: ["fibrinogen"]}
      - {variable: glu, items: ["glucose", "bedside glucose"]}
      - {variable: hgb, items: ["Hgb"]}
      - {variable: inr_pt, items: ["PT - INR"]}
      - {variable: k, items: ["potassium"]}
      - {variable: lact, items: ["lactate"]}
      - {variable: lymph, items: ["-lymphs"]}
      - {variable: mch, items: ["MCH"]}
      - {variable: mchc, items: ["MCHC"]}
      - {variable: mcv, items: ["MCV"]}
      - {variable: methb, items: ["Methemoglobin"]}
      - {variable: na, items: ["sodium"]}
      - {variable: neut, items: ["-polys"]}
      - {variable: o2sat, items: ["O2 Sat (%)"]}
      - {variable: pco2, items: ["paCO2"]}
      - {variable: ph, items: ["pH"]}
      - {variable: phos, items: ["phosphate"]}
      - {variable: plt, items: ["platelets x 1000"]}
      - {variable: po2, items: ["paO2"]}
      - {variable: ptt, items: ["PTT"]}
      - {variable: tnt, items: ["troponin - T"]}
      - {variable: wbc, items: ["WBC x 1000"]}
      - {variable: ca, items: [calcium], unit: mmol/l, factor: 4}
      - {variable: cai, items: [ionized calcium]}  # sources/eicu.py converts the rows in mg/dL
      - {variable: crp, items: [CRP], unit: mg/dl, factor: 10}
      - {variable: fio2, items: [FiO2], not_unit: 'mm\(hg\)'}
      - {variable: mg, items: [magnesium], unit: meq/l, divisor: 1.215, only: ricu}
      - {variable: mg, items: [magnesium], unit: meq/l, factor: 1.215, only: corrected}
  intakeoutput:
    by: patientunitstayid
    item: celllabel
    columns:
      {intakeoutputid: int, patientunitstayid: int, intakeoutputoffset: int, celllabel: text, cellvaluenumeric: number}
    concepts:
      - {variable: urine, items: [Urine, URINE CATHETER]}
      - {variable: urine, pattern: 'catheter.+output|output.+catheter', only: ricu}
      - variable: urine
        pattern: '(urin|ureth|indwelling|straight|condom|suprapubic).*catheter.*output|output.+(urin|ureth|straight).*cath'
        only: corrected
      - variable: urine
        pattern: '^urinary catheter output|foley|urine output|^voided amount|^urine, void|nephrostomy|urostomy'
        only: corrected
      - {variable: urine_unknown, pattern: 'urine (count|occurrence)|unmeasured void|mixed urine', only: corrected}
  respiratorycharting:
    by: patientunitstayid
    item: respchartvaluelabel
    keep_all: true  # any row may show ventilation
    columns:
      {patientunitstayid: int, respchartoffset: int, respcharttypecat: text, respchartvaluelabel: text,
       respchartvalue: text}
    concepts:
      - {variable: fio2, items: [FiO2]}
  respiratorycare:
    by: patientunitstayid
    columns:
      {patientunitstayid: int, ventstartoffset: int, ventendoffset: int, priorventstartoffset: int,
       priorventendoffset: int}
  infusiondrug:
    by: patientunitstayid
    item: drugname
    antibiotics: true
    columns:
      {patientunitstayid: int, infusionoffset: int, drugname: text, drugrate: text, drugamount: text,
       volumeoffluid: text, patientweight: text}
    concepts:
      - {variable: norepi, pattern: ^norepi}
      - {variable: norepi, pattern: ^levophed, only: corrected}
      - {variable: epi, pattern: '^epi( |n)'}
      - {variable: dopa, pattern: ^dopa}
      - {variable: dobu, pattern: ^dobu}
      - variable: abx_ricu
        pattern: 'bactrim|cipro|flagyl|metronidazole|zithromax|zosyn|amikacin|cleocin|ofloxacin|cefazolin|levaquin'
      - variable: abx_ricu
        pattern: '(azithro|clinda|tobra|vanco)mycin|(ampi|oxa|peni|pipera)cillin|rifampin'
  medication:
    by: patientunitstayid
    item: drugname
    keep_all: true  # any row shows that the hospital charts drugs
    columns:
      {patientunitstayid: int, drugstartoffset: int, drugstopoffset: int, drugordercancelled: text, drugname: text,
       drughiclseqno: int, routeadmin: text}
    concepts:
      - variable: abx_ricu
        pattern: 'cipro|flagyl|maxipime|metronidazole|tazobactam|zosyn|cefazolin|cefepime|levaquin|rocephin'
      - variable: abx_ricu
        pattern: '(azithro|clinda|vanco)mycin|ofloxacin|vancocin|piperacillin'
    # Four orders in ten have no name. These are the HICL codes that the demo's named orders show to be antibiotics.
    antibiotic_codes: [3976, 3996, 4042, 4044, 4157, 4704, 6071, 6334, 8259, 8466, 8738, 10093, 10132, 11254, 12383, 12384,
          25040, 26808, 32900, 33094, 35282, 37021, 37442]
