# MIMIC-IV as its MEDS pipeline writes it, with the items that the source mimic_iv reads.
# LAB//ITEM also matches LAB//RESULT//ITEM, which the pipeline writes from its version 0.1 on.
unknown_units: skip
meds:
  unit: ICU_ADMISSION
  died_hospital: HOSPITAL_DISCHARGE//DIED
  venous: LAB//52033
  columns: {stay_id: icustay_id}
variables:
  alb: [{name: LAB//50862, unit: g/dL}, {name: LAB//53085, unit: g/dL}]
  alp: [{name: LAB//50863, unit: U/L}, {name: LAB//53086, unit: U/L}]
  alt: {name: LAB//50861, unit: U/L}
  ast: {name: LAB//50878, unit: U/L}
  be: LAB//50802
  bicar: [LAB//50882, LAB//50803]
  bili: [{name: LAB//50885, unit: mg/dL}, {name: LAB//53089, unit: mg/dL}]
  bili_dir: {name: LAB//50883, unit: mg/dL}
  bnd: {name: LAB//51144, unit: "%"}
  bun: {name: LAB//51006, unit: mg/dL, of: nitrogen}
  ca: {name: LAB//50893, unit: mg/dL}
  cai: {name: LAB//50808, unit: mmol/L}
  ck: {name: LAB//50910, unit: U/L}
  ckmb: {name: LAB//50911, unit: ng/mL}
  cl: [LAB//50902, LAB//50806]
  crea: [{name: LAB//50912, unit: mg/dL}, {name: LAB//52024, unit: mg/dL}]
  crp: {name: LAB//50889, unit: mg/L}
  dbp: [LAB//220051, LAB//220180, LAB//225310, LAB//224643, LAB//227242]
  dobutamine: {name: INFUSION_START//221653, until: INFUSION_END//221653}
  dopamine: {name: INFUSION_START//221662, until: INFUSION_END//221662}
  epinephrine: {name: INFUSION_START//221289, until: INFUSION_END//221289}
  fgn: {name: LAB//51214, unit: mg/dL}
  fio2: [{name: LAB//223835, unit: "%"}, {name: LAB//50816, unit: "%"}]
  gcs_eye: LAB//220739
  gcs_verbal: LAB//223900
  gcs_motor: LAB//223901
  glu: [{name: LAB//225664, unit: mg/dL}, {name: LAB//50809, unit: mg/dL}, {name: LAB//50931, unit: mg/dL}]
  height: [{name: LAB//226707, unit: inch}, {name: LAB//226730, unit: cm}]
  hgb: [{name: LAB//51222, unit: g/dL}, {name: LAB//50811, unit: g/dL}]
  hr: LAB//220045
  inr_pt: LAB//51237
  k: [LAB//50971, LAB//50822]
  lact: {name: LAB//50813, unit: mmol/L}
  lymph: [{name: LAB//51244, unit: "%"}, {name: LAB//51245, unit: "%"}]
  map: [LAB//220052, LAB//220181, LAB//225312]
  mch: {name: LAB//51248, unit: pg}
  mchc: {name: LAB//51249, unit: g/dL}
  mcv: LAB//51250
  methb: {name: LAB//50814, unit: "%"}
  mg: {name: LAB//50960, unit: mg/dL}
  na: [LAB//50983, LAB//50824]
  neut: {name: LAB//51256, unit: "%"}
  norepinephrine: {name: INFUSION_START//221906, until: INFUSION_END//221906}
  o2sat: LAB//220277
  pco2: {name: LAB//50818, unit: mmHg}
  ph: LAB//50820
  phenylephrine:
    - {name: INFUSION_START//221749, until: INFUSION_END//221749}
    - {name: INFUSION_START//229630, until: INFUSION_END//229630}
    - {name: INFUSION_START//229631, until: INFUSION_END//229631}
    - {name: INFUSION_START//229632, until: INFUSION_END//229632}
  phos: {name: LAB//50970, unit: mg/dL}
  plt: {name: LAB//51265, unit: K/uL}
  po2: {name: LAB//50821, unit: mmHg}
  ptt: LAB//51275
  resp: [LAB//220210, LAB//224690]
  sbp: [LAB//220050, LAB//220179, LAB//225309, LAB//224167, LAB//227243]
  temp:
    - {name: LAB//223762, unit: °C}
    - {name: LAB//223761, unit: °F}
    - {name: LAB//226329, unit: °C}
    - {name: LAB//227632, unit: °C}
    - {name: LAB//227634, unit: °C}
  tnt: {name: LAB//51003, unit: ng/mL}
  urine:
    - SUBJECT_FLUID_OUTPUT//226557
    - SUBJECT_FLUID_OUTPUT//226558
    - SUBJECT_FLUID_OUTPUT//226559
    - SUBJECT_FLUID_OUTPUT//226560
    - SUBJECT_FLUID_OUTPUT//226561
    - SUBJECT_FLUID_OUTPUT//226563
    - SUBJECT_FLUID_OUTPUT//226564
    - SUBJECT_FLUID_OUTPUT//226565
    - SUBJECT_FLUID_OUTPUT//226567
    - SUBJECT_FLUID_OUTPUT//226584
    # With irrigant, from theatre, or estimated. Left out, these would leave a gap that looks like oliguria.
    - {name: SUBJECT_FLUID_OUTPUT//226566, measured: false}
    - {name: SUBJECT_FLUID_OUTPUT//226627, measured: false}
    - {name: SUBJECT_FLUID_OUTPUT//226631, measured: false}
    - {name: SUBJECT_FLUID_OUTPUT//226713, measured: false}
    - {name: SUBJECT_FLUID_OUTPUT//227489, measured: false}
  vasopressin: {name: INFUSION_START//222315, until: INFUSION_END//222315}
  ventilation:
    - {name: PROCEDURE//START//225792, until: PROCEDURE//END//225792}
    - {name: PROCEDURE//START//225794, until: PROCEDURE//END//225794}
    # The oxygen device, and modes. Their text says whether a ventilator runs.
    - LAB//226732
    - LAB//223849
    - LAB//229314
    - LAB//227577
  wbc: [{name: LAB//51301, unit: K/uL}, {name: LAB//51300, unit: K/uL}, {name: LAB//51755, unit: K/uL}]
  weight: [{name: LAB//226512, unit: kg}, {name: LAB//224639, unit: kg}, {name: LAB//226531, unit: lb}]
  antibiotic: {name: MEDICATION//START//*, until: MEDICATION//STOP//*}
