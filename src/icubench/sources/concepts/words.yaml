# The words that an export may use without its mapping saying what they mean. All are matched in any case.
died:
  yes: [1, 1.0, true, t, yes, y, x, ja, j, oui, si, sí, sì, sim, wahr, vrai, dead, died, death, deceased, expired,
    verstorben, gestorben, tot, décédé, décédée, overleden, fallecido, deceduto, exitus]
  no: [0, 0.0, false, f, no, n, nein, non, nee, nej, não, falsch, faux, alive, survived, survivor, living, lebend,
    überlebt, vivant, vivante, levend, vivo]
  unknown: [unknown, unk, u, '?', unbekannt, inconnu]
# No letter that is a woman in one language and a man in another, but for M, which is male.
sex:
  Female: [f, female, woman, w, weiblich, frau, femme, féminin, vrouw, mujer, femenino, feminino, femmina, kvinna]
  Male: [m, male, man, männlich, maennlich, mann, homme, masculin, hombre, masculino, maschio]
  unknown: [u, unk, unknown, '?', o, other, x, d, divers, diverse, unbekannt, inconnu, indeterminate, not specified]
years: '\+|\+? ?(y|yo|yrs?|years?( old)?|j|jahre?|a|ans|años|or (older|above|more))'
# Whether a treatment was given.
amount: '([+-]?[\d.,''’ ]*\d)\.? *(([mµμuk]|mc)?g|gm|grams?|ml|i?u|ie|units?|mio|tabs?|doses?)?( +(i\.?v\.?|p\.?o\.?))?'
not_given:
  - '^(false|f|n|no|nein|non|none|n/a|-+)$'
  - '^(not|no|non|nicht|un)[ _-](?!invasive)'
  - '\b(not (given|administered)|off|held|hold|withheld|refused|declined|missed|omitted|skipped|due|pending)\b'
  - '\b(scheduled|discontinued|cancell?ed|stop|stopped|paused|suspended|extubated)\b'
given:
  - 'true|t|y|yes|ja|oui|x|on|given|(delayed )?administered|start|(re)?started|new bag|running|continued'
  - 'intubated|ventilated|(non-?)?invasive|niv|simv|cmv|pcv|vcv|psv|prvc|aprv|a/?c|cpap|bipap'
# What may stand before and beside a laboratory's number. A reference range counts as a flag.
limits: '[<>≤≥]|(?:less|greater|more) than|below|above'
flags: '[(\[]?(?:hh?|ll?|aa?|n|c[hl]?|[hl]c|hi|lo|high|low|normal|abn|abnormal|crit|critical|panic|erhöht|erniedrigt)[)\]]?|[(\[][\d.,]+ ?[-–] ?[\d.,]+[)\]]|[(\[]?[*!#^↑↓▲▼+-]+[)\]]?'
nitrogen: 'bun|nitrogen|stickstoff|azot|\bn\b'
# A time is a layout around a day and a clock. A group is named by its letter in a format, such as %Y.
times:
  # German, Dutch, French, Spanish and Italian, where their months begin otherwise.
  months: {ene: jan, gen: jan, fév: feb, fev: feb, mär: mar, mÄr: mar, mrz: mar, mrt: mar, maa: mar, avr: apr, abr: apr,
    mai: may, mei: may, mag: may, juin: jun, giu: jun, juil: jul, lug: jul, août: aug, aout: aug, ago: aug, set: sep,
    okt: oct, ott: oct, dez: dec, déc: dec, dic: dec}
  zones: {MEZ: CET, MESZ: CEST, MET: CET, MEST: CEST}  # other abbreviations, and those of the tz database
  layouts:
    - '(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? +)?DAY(?:(?:T|[:_-]|,? +(?:at +|- +)?|(?<=^\d{8}))CLOCK(?: *(?P<p>[ap]m))?(?: ?(?:uhr|hrs|h))? *(?:Z|UTC|GMT|(?:UTC|GMT)?(?P<offset>[+-][01]\d(?::?\d\d)?))?)?'
    - 'CLOCK(?: *(?P<p>[ap]m))?,? +DAY'
  days:
    - '(?P<Y>\d{4})[-/. ]+(?P<m>\d\d?)[-/. ]+(?P<d>\d\d?)\.?'
    - '(?P<first>\d\d?)[-/. ]+(?P<second>\d\d?)[-/. ]+(?:(?P<Y>\d{4})|(?P<y>\d\d))\.?'
    - '(?P<Y>\d{4})(?P<m>\d\d)(?P<d>\d\d)'
    - '(?P<Y>\d{4})\W*(?P<b>[a-z]{3})[a-z]*\W*(?P<d>\d\d?)'
    - '(?P<d>\d\d?)(?:st|nd|rd|th)?\W*(?P<b>[a-z]{3})[a-z]*\W*(?:(?P<Y>\d{4})|(?P<y>\d\d))'
    - '(?P<b>[a-z]{3})[a-z]*\W*(?P<d>\d\d?)(?:st|nd|rd|th)?\W+(?:(?P<Y>\d{4})|(?P<y>\d\d))'
  clocks:
    - '(?P<H>\d\d?)[:.h](?P<M>\d\d)(?:[:.](?P<S>\d\d)(?:(?P<fraction>\.\d+)|:(?P<milli>\d{3}))?)?'
    - '(?P<H>\d\d)(?P<M>\d\d)(?:(?P<S>\d\d)(?P<fraction>\.\d+)?)?'
