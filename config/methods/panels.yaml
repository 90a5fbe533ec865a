# Groups of variables. `clinical` starts from "vital signs", and a model may order any group by its name.
groups:
  # PULSE's Table 2, which lacks urine output.
  vital signs: [hr, sbp, dbp, map, o2sat, resp, temp]
  blood gas: &gas [ph, po2, pco2, be, bicar, fio2]
  coagulation: &clotting [inr_pt, ptt, fgn]
  metabolic panel: [na, k, cl, ca, cai, mg, phos, glu]
  liver and kidney: [lact, alb, alp, alt, ast, bili, bili_dir, bun, crea, urine]
  hematology: [hgb, mch, mchc, mcv, plt, wbc, neut, bnd, lymph, crp, methb]
  cardiac markers: &heart [ck, ckmb, tnt]
  # Other names under which tests are ordered.
  abg: *gas
  arterial blood gas: *gas
  coagulation panel: *clotting
  cardiac enzymes: *heart
  electrolytes: [na, k, cl, bicar, ca, cai, mg, phos]
  basic metabolic panel: &basic [na, k, cl, bicar, bun, crea, glu, ca]
  bmp: *basic
  complete blood count: &count [hgb, mch, mchc, mcv, plt, wbc, neut, bnd, lymph]
  cbc: *count
  liver function: &liver [alb, alp, alt, ast, bili, bili_dir]
  lfts: *liver
  kidney function: &kidney [bun, crea, urine]
  renal function: *kidney

# The groups that each specialist of `collaborative` sees (PULSE A.4.4).
specialists:
  hemodynamics: [vital signs, cardiac markers]
  metabolism: [blood gas, metabolic panel, liver and kidney]
  hematology: [hematology, coagulation]
