# @package _global_
defaults:
  - override /study: forecast
data:
  name: mta_elevators
  columns: {date: Month, series: Borough, count: Unscheduled Outages}
evaluation:
  refit_every: 6
public:
  sets: [mta_elevators]
  credit: the New York Metropolitan Transportation Authority's monthly elevator availability, as unscheduled outages by borough.
