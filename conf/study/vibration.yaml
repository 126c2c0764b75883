# @package _global_
study: vibration

data:
  new: null                 # recordings or cycles to diagnose: a file, folder or glob
  columns:                  # where not recognised: a header or variable name, a part of one, or a column's number
    signal: null
    tachometer: null        # a pulse train
    rpm: null
    sample_rate: null
    time: null
    state: null             # normal, or the fault's name
    recording: null         # where one table holds several
    cycle: null             # the working cycle's number
  sample_rate: null         # Hz, for files that do not state it
  rpm: null                 # shaft speed, likewise; with no speed, recordings are cut into fixed windows
  pulses_per_rev: 1         # of the tachometer
  points: 1024              # per 720° cycle, or samples per fixed window; a multiple of 2^model.levels
  normal: null              # the normal state's name where it is not recognised; all takes every cycle as normal
  simulate:
    normal: 240             # cycles; half of them train
    per_fault: 20           # cycles of each of the three faults
    rpm: 900
    noise: 3.0              # m/s²
    severity: 1.0           # 0 makes the faults vanish
    load: 1.0               # from 0, idling, to 1, the rated load

model:                      # the paper's detector
  sigma: 0.2                # width of the Gaussian kernel
  nu: 0.01                  # tolerance of errors: C = 1/(nu n)
  K: null                   # weight of the margin; null is the paper's 30, or the most that is feasible below it
  C: null                   # the penalty itself, in place of nu
  levels: 3                 # of wavelet packets: 2^levels bands
  denoise: true             # SURE block shrinkage
  dual: true                # false uses plain packets
  energy: share             # each band's share of the cycle's energy, or the log of its energy
  recommended:
    false_alarm: 0.01       # share of normal cycles that may raise an alarm
    views: [spectrum, impulses, timing, waveform]   # what is compared with the normal cycles
    speed_tolerance: 0.01   # share by which a cycle may be stretched to fit them

evaluation:
  normal: null              # most normal training cycles; null is the paper's 120, or 2,000 of your own
  abnormal: null            # most abnormal ones; null is the paper's 30, or 500 of your own
  draws: 3                  # of training cycles, where the first halves hold more than that
  per_speed: true           # a model for each speed; false scores one that is not told the speed
  folds: 5                  # of the stepwise tuning
  full_grid: true           # check the stepwise tuning against every combination

allowed:
  data.new: {format: path}
  data.sample_rate: {type: number, exclusiveMinimum: 0}
  data.rpm: {type: number, exclusiveMinimum: 0}
  data.pulses_per_rev: {minimum: 1}
  data.points: {minimum: 64, maximum: 8192, applies: [own, public]}
  data.normal: {format: text}
  data.simulate.normal: {minimum: 12, maximum: 50000}
  data.simulate.per_fault: {minimum: 0, maximum: 10000}
  data.simulate.rpm: {type: number, minimum: 100, maximum: 10000}
  data.simulate.noise: {minimum: 0}
  data.simulate.severity: {minimum: 0, maximum: 1}
  data.simulate.load: {type: number, minimum: 0, maximum: 1}
  model.energy: {enum: [share, log]}
  model.sigma: {exclusiveMinimum: 0}
  model.nu: {exclusiveMinimum: 0, maximum: 1}
  model.K: {type: number, minimum: 1}
  model.C: {type: number, exclusiveMinimum: 0}
  model.levels: {minimum: 1, maximum: 10}
  model.recommended.false_alarm: {exclusiveMinimum: 0, exclusiveMaximum: 1}
  model.recommended.views: {minItems: 1, uniqueItems: true, items: {enum: [spectrum, impulses, timing, waveform]}}
  model.recommended.speed_tolerance: {minimum: 0, maximum: 0.1}
  evaluation.normal: {type: integer, minimum: 6}
  evaluation.abnormal: {type: integer, minimum: 0}
  evaluation.draws: {minimum: 1}
  evaluation.folds: {minimum: 2}

paper:                      # for the index of results
  question: Is this engine cycle abnormal?
  picture: fig2_banana      # the figure on the book's front page
  surviving: []             # the tables and figures whose originals are not lost
