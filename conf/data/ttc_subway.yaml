# @package _global_
defaults:
  - override /study: forecast
data:
  name: ttc_subway
  columns: {date: Date, series: Code}
  series: [EUBK, EUBO, EUCD, EUDO, EUNT, EUPI, EUSC, PUSI, PUSNT, PUSO, PUSSW, PUSTC, PUSTS, PUTO, PUTWZ]
evaluation:
  lead: EUDO        # faulty train doors, the nearest thing to the paper's gates
public:
  sets: [ttc_subway]
  credit: the Toronto Transit Commission's subway delay log, 2018–2024 (City of Toronto Open Data), 15 equipment fault codes.
