# The units in which a hospital may give each variable.

# Applied in this order to a unit in lower case, so that laboratories' spellings and UCUM's meet those below.
spellings:
  - ['(?<=\S)\s*(\(calc\w*\.?\)|37 ?°c)$', '']
  - ['\s+per\s+|^per\s+', /]
  - ['^\(?no units?\)?$|^unitless$|\{.*?\}|_(i|av)\]|[\s()\[\]°º.]', '']
  - ['^(deg(rees?)?|grad)', '']
  - ['[µμ]|micro|mc(?=g|l|mol)', u]
  - [milli, m]
  - [deci, d]
  - ['lit(er|re)s?', l]
  - ['(?<![a-jl])(grams?|gms?)(?=/|$)|(?<=^[mukn])(grams?|gms?)', g]
  - ['m[o0]l(e?s?)/?l$', mol/l]
  - ['^mm(/l)?$|^mval/l$', mmol/l]
  - ['^um$', umol/l]
  - ['(i?u|ie|ui|(int[a-z]*)?units?|e)(?=/(l|min|h))', u]
  - ['/(hrs?|hours?|std)$', /h]
  - ['/minutes?$|(?<=/kg)/m$', /min]
  - ['/(min|h)/kg$', '/kg/\1']
  - ['/100ml$|(?<=g)%$', /dl]
  - ['(?<=/dl)rbc$|(?<=^%)(sat|o2|t(otal)?hg?b|wbcs?)$', '']
  - ['/(cmm|cumm|mmcu|mm\^?3?)$', /ul]
  - ['^[x×*]?(10[\^*ex"-]?3|1000|tsd|th[a-z]*|k(?=/))(cells)?/?(ul)?$', k/ul]
  - ['^[x×*]?(10[\^*exs]?9|bil|giga|gpt)(cells)?/l$', 10^9/l]
  - ['^(cells|#)/', /]
  - ['^mm(/|of)?hg$', mmhg]
  - ['^(1|b|br|beats?|breaths?|insp|resp|schläge|s|az)?/(min|m)$|^(b|br|r)pm$|^min\^?[-−]1$', /min]
  - ['^(secs?|seconds?|sek(unden)?)$', s]
  - ['^(percent|pct|vol%)$', '%']
  - ['^(1|ratio|(ph)?units?|points?|score|ph|inr)$', '']

# For each group of variables: the factor that converts each unit to ours. '' is a row that names no unit.
factors:
  alb hgb: {g/dl: 1, g/l: 0.1}
  hgb: {mmol/l: 1.6114}
  mchc: {g/dl: 1, '%': 1, g/l: 0.1, mmol/l: 1.6114}
  alp alt ast ck: {u/l: 1, ukat/l: 60}
  be bicar cl k na lact: {mmol/l: 1, meq/l: 1}
  be bicar cl k na hr resp ptt mcv sbp dbp map o2sat inr_pt ph gcs: {'': 1}
  lact: {mg/dl: 0.111}
  bili bili_dir: {mg/dl: 1, umol/l: 0.058467, mg/l: 0.1}
  bnd lymph neut methb fio2 o2sat: {'%': 1, fraction: 100}
  bun: {mg/dl: 1, mg/l: 0.1, g/l: 100, mmol/l: 2.8}
  ca mg phos: {mg/l: 0.1}
  ca: {mg/dl: 1, mmol/l: 4.008, meq/l: 2.004}
  cai: {mmol/l: 1, mg/dl: 1/4.008, meq/l: 0.5}
  ckmb tnt tni: {ng/ml: 1, ug/l: 1, ng/l: 0.001, pg/ml: 0.001}
  crea: {mg/dl: 1, umol/l: 0.011312, mmol/l: 11.312, mg/l: 0.1}
  crp: {mg/l: 1, ug/ml: 1, mg/dl: 10}
  dbp sbp map po2 pco2: {mmhg: 1, torr: 1, kpa: 7.50062}
  fgn: {mg/dl: 1, g/l: 100}
  glu: {mg/dl: 1, mmol/l: 18.016, g/l: 100}
  hr resp: {/min: 1}
  mch: {pg: 1, uug: 1, fmol: 16.114, amol: 0.016114}
  mcv: {fl: 1, u3: 1, um3: 1, um^3: 1}
  mg: {mg/dl: 1, mmol/l: 2.431, meq/l: 1.215}
  phos: {mg/dl: 1, mmol/l: 3.097521}
  plt wbc: {k/ul: 1, 10^9/l: 1, g/l: 1, /nl: 1, /ul: 0.001}
  ptt: {s: 1}
  temp: {c: 1, cel: 1, celsius: 1, f: 5/9, fahrenheit: 5/9, k: 1}
  urine: {ml: 1, mls: 1, cc: 1, l: 1000}
  height: {cm: 1, m: 100, in: 2.54, inch: 2.54, inches: 2.54}
  weight: {kg: 1, kgs: 1, g: 0.001, lb: 0.45359237, lbs: 0.45359237, pounds: 0.45359237, oz: 0.028349523}
  norepinephrine epinephrine dopamine dobutamine phenylephrine:
    {ug/kg/min: 1, ng/kg/min: 0.001, mg/kg/min: 1000, ug/kg/h: 1/60, mg/kg/h: 1000/60,
     ug/min: 1, mg/min: 1000, ug/h: 1/60, mg/h: 1000/60}
  vasopressin: {u/min: 1, u/h: 1/60, mu/min: 0.001}
offsets: {f: -32, fahrenheit: -32, k: -273.15}
# A dose in these is also divided by the weight that was last known.
per_patient: [ug/min, mg/min, ug/h, mg/h]
# The share of urea's mass that is nitrogen: 28.014 of 60.056 g/mol.
nitrogen_in_urea: 28.014/60.056
