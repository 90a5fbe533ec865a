# eICU 2.0. sources/layout.py explains the keys. The variables' items stand in config/variables/.
title: eICU
stays: patient
hospital: hospitalid
together: patienthealthsystemstayid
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
       unitdischargestatus: text, patienthealthsystemstayid: int, hospitaladmitoffset: int, hospitaldischargeoffset: int,
       unittype: text, unitadmitsource: text, ethnicity: text, unitvisitnumber: int, unitstaytype: text,
       unitdischargelocation: text}
    optional:
      [patienthealthsystemstayid, hospitaladmitoffset, hospitaldischargeoffset, unittype, unitadmitsource, ethnicity,
       unitvisitnumber, unitstaytype, unitdischargelocation]
  vitalperiodic:
    by: patientunitstayid
    takes_items: true
    columns:
      {patientunitstayid: int, observationoffset: int, temperature: number, sao2: number, heartrate: number,
       respiration: number, systemicsystolic: number, systemicdiastolic: number, systemicmean: number}
  vitalaperiodic:
    by: patientunitstayid
    takes_items: true
    columns:
      {patientunitstayid: int, observationoffset: int, noninvasivesystolic: number, noninvasivediastolic: number,
       noninvasivemean: number}
  nursecharting:
    by: patientunitstayid
    takes_items: true
    item: nursingchartcelltypevalname
    devices: [O2 Admin Device]
    shows_charting: its_items
    generic_items: {Value: nursingchartcelltypevallabel}
    columns:
      {patientunitstayid: int, nursingchartoffset: int, nursingchartcelltypevallabel: text,
       nursingchartcelltypevalname: text, nursingchartvalue: text}
    optional: [nursingchartcelltypevallabel]
    concepts:
      - {variable: rass, items: ["Sedation Score"]}
      - {variable: rass, items: [RASS, SEDATION SCORE], only: corrected}
  lab:
    by: patientunitstayid
    takes_items: true
    item: labname
    columns:
      {patientunitstayid: int, labresultoffset: int, labname: text, labresult: number, labmeasurenamesystem: text,
       labmeasurenameinterface: text, labresulttext: text, labresultrevisedoffset: int}
    optional: [labresulttext, labresultrevisedoffset]
  intakeoutput:
    by: patientunitstayid
    takes_items: true
    item: celllabel
    columns:
      {intakeoutputid: int, patientunitstayid: int, intakeoutputoffset: int, celllabel: text, cellvaluenumeric: number}
  respiratorycharting:
    by: patientunitstayid
    takes_items: true
    item: respchartvaluelabel
    keep_all: true  # any row may show ventilation
    devices: [O2 Device, Oxygen Delivery Method]
    columns:
      {patientunitstayid: int, respchartoffset: int, respcharttypecat: text, respchartvaluelabel: text,
       respchartvalue: text}
  respiratorycare:
    by: patientunitstayid
    columns:
      {patientunitstayid: int, ventstartoffset: int, ventendoffset: int, priorventstartoffset: int,
       priorventendoffset: int}
  careplangeneral:
    by: patientunitstayid
    takes_items: true
    may_be_absent: true
    shows_charting: no_row  # the plan is written some time after the fact
    item: cplitemvalue
    columns: {patientunitstayid: int, cplitemoffset: int, cplitemvalue: text}
  infusiondrug:
    by: patientunitstayid
    takes_items: true
    item: drugname
    antibiotics: true
    columns:
      {patientunitstayid: int, infusionoffset: int, drugname: text, drugrate: text, drugamount: text,
       volumeoffluid: text, patientweight: text}
    concepts:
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
       drughiclseqno: int, routeadmin: text, gtc: int}
    optional: [gtc]
    concepts:
      - variable: abx_ricu
        pattern: 'cipro|flagyl|maxipime|metronidazole|tazobactam|zosyn|cefazolin|cefepime|levaquin|rocephin'
      - variable: abx_ricu
        pattern: '(azithro|clinda|vanco)mycin|ofloxacin|vancocin|piperacillin'
    # Four orders in ten have no name. The demo's named orders show this class, and these HICL codes, to be antibiotics.
    antibiotic_class: 19
    antibiotic_codes: [3976, 3996, 4042, 4044, 4157, 4704, 6071, 6334, 8259, 8466, 8738, 10093, 10132, 11254, 12383, 12384,
          25040, 26808, 32900, 33094, 35282, 37021, 37442]
